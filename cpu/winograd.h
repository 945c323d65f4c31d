// 3x3 convolutions in fp32 by Winograd's F(2x2, 3x3), with 16 products where the definition has 36.
#pragma once

#include "cpu/job.h"

namespace unseen::cpu {

// Adds a b to c, or sets c to it, for one pair. Matrices are row-major, and the leading
// dimensions are the distances between their rows.
using Gemm = void (*)(const op::Matmul& product, const float* a, int64_t lead_a, const float* b,
                      int64_t lead_b, float* c, bool adds);

bool suits_winograd(const op::Convolution& conv);
Job winograd_job(const op::Convolution& conv, float* first, float* second, float* out, Gemm gemm);

}  // namespace unseen::cpu

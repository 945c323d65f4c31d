// The matrix product that our own convolutions are built on.
#pragma once

#include "core/graph.h"

namespace unseen::cpu {

// Adds a b to c, or sets c to it, for one pair. Matrices are row-major, and the leading
// dimensions are the distances between their rows.
using Gemm = void (*)(const op::Matmul& product, const float* a, int64_t lead_a, const float* b,
                      int64_t lead_b, float* c, bool adds);

}  // namespace unseen::cpu

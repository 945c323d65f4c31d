// 3x3 convolutions in fp32 by Winograd's method, with as little as a quarter of the products.
#pragma once

#include "cpu/gemm.h"
#include "cpu/job.h"

namespace unseen::cpu {

bool suits_winograd(const op::Convolution& conv);
Job winograd_job(const op::Convolution& conv, float* first, float* second, float* out, Gemm gemm,
                 bool trains);

}  // namespace unseen::cpu

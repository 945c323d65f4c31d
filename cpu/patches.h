// A convolution's gradients in fp32 as matrix products, for any window and one group.
#pragma once

#include "cpu/gemm.h"
#include "cpu/job.h"

namespace unseen::cpu {

bool suits_patches(const op::Convolution& conv);
Job patches_job(const op::Convolution& conv, const float* first, const float* second, float* out,
                Gemm gemm);

}  // namespace unseen::cpu

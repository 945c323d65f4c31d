// 3x3 convolutions by Winograd's method, with as little as a quarter of the products.
// The arithmetic is fp32, whatever the images and filters are stored in.
#pragma once

#include "cpu/gemm.h"
#include "cpu/job.h"

namespace unseen::cpu {

bool suits_winograd(const op::Convolution& conv);
Job winograd_job(const op::Convolution& conv, Address first, Address second, Address out, Gemm gemm,
                 bool trains);

}  // namespace unseen::cpu

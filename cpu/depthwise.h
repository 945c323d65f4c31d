// Convolutions with one filter for each channel. Libraries keep their fast code for a few shapes of
// these, and are up to a hundred times slower on the rest.
#pragma once

#include "cpu/job.h"

namespace unseen::cpu {

Job depthwise_job(const op::Convolution& conv, Address first, Address second, Address out);

}  // namespace unseen::cpu

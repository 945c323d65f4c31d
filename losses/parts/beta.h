// The Beta distribution, for methods that mix images.
#pragma once

#include "core/random.h"

namespace unseen {

// One number between 0 and 1, drawn on the device.
Tensor draw_beta(Random& random, double a, double b);

}  // namespace unseen

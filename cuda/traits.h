#pragma once

#include "core/device.h"

namespace unseen::cuda {

// Tensor cores read 16 bytes of channels at a time.
inline constexpr Device::Traits kTraits{.fastest_precision = Precision::bf16,
                                        .channel_multiple = 8,
                                        .has_side_lane = true,
                                        .runs_ahead = true};

}  // namespace unseen::cuda

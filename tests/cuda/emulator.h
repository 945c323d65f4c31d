// A GPU in software. It is given plans as they are made for CUDA, and runs our kernels' real source
// with their real launch sizes and arguments. Reference ops stand in for cuDNN and cuBLAS.
#pragma once

#include "core/plan/plan.h"

namespace unseen::testing {

// Two extremes among the orders that a GPU may choose.
enum class Timing {
  side_lane_eager,  // and blocks and threads run from first to last
  side_lane_lazy,   // and from last to first
};

std::shared_ptr<Device> make_emulator(Timing timing);

// Makes the same plans and runs nothing, for tests that only look at them.
std::shared_ptr<Device> make_planning_only_gpu();

}  // namespace unseen::testing

// Our own kernels for a depthwise convolution, which are timed against cuDNN's engines.
#pragma once

#include "cuda/launch.h"

namespace unseen::cuda {

struct OwnEngine {
  std::string name;  // as a run records it
  Launch launch;     // its parameters are x, w and y, then the workspace and tickets
};

// One for each way of tiling. None for any other kind of convolution.
std::vector<OwnEngine> depthwise_engines(const op::Convolution& conv, DType type);
std::vector<OwnEngine> depthwise_engines(const Plan& plan, const Task& task);

}  // namespace unseen::cuda

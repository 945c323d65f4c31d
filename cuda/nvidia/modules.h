// Our own kernels, loaded on the current card.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "cuda/launch.h"

namespace unseen::cuda {

class Modules {
 public:
  explicit Modules(int capability) : capability_(capability) {}

  // Compiles and loads those that are new. They stay loaded until the process ends.
  void load(const std::vector<Launch>& launches);

  // What puts the kernel on the stream.
  std::function<void()> bind(const Launch& launch, std::vector<void*> arguments,
                             cudaStream_t stream) const;

 private:
  int capability_;
  std::map<std::string, CUfunction> functions_;
};

}  // namespace unseen::cuda

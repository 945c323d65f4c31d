// Matrix products on cuBLAS, in full fp32.
#pragma once

#include <cublas_v2.h>

#include "core/device.h"
#include "core/graph.h"
#include "cuda/nvidia/runtime.h"

namespace unseen::cuda {

std::string cublas_version();

// For one stream.
class Matmuls {
 public:
  Matmuls(Device& device, cudaStream_t stream);
  void enqueue(const op::Matmul& product, const float* a, const float* b, float* c) const;

 private:
  Memory workspace_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
};

}  // namespace unseen::cuda

#include "cuda/nvidia/matmul.h"

#include "base/error.h"

namespace unseen::cuda {
namespace {

constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // what NVIDIA advises for Hopper

void check(cublasStatus_t status, const char* what) {
  require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS could not {}: {}", what,
          cublasGetStatusString(status));
}

}  // namespace

std::string cublas_version() {
  int major = 0, minor = 0;
  check(cublasGetProperty(MAJOR_VERSION, &major), "give its version");
  check(cublasGetProperty(MINOR_VERSION, &minor), "give its version");
  return fmt::format("{}.{}", major, minor);
}

// A workspace of our own keeps results repeatable beside a second stream, and allocations out of
// graphs. It is set last, because setting the stream resets it.
Matmuls::Matmuls(Device& device, cudaStream_t stream)
    : workspace_(device.allocate(kWorkspaceBytes)) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "start");
  handle_.reset(handle);
  check(cublasSetStream(handle, stream), "take a stream");
  check(cublasSetWorkspace(handle, workspace_.get(), kWorkspaceBytes), "take a workspace");
}

// cuBLAS reads matrices by columns, so it sees ours transposed, and is asked for cᵀ = bᵀ aᵀ.
void Matmuls::enqueue(const op::Matmul& product, const float* a, const float* b, float* c) const {
  const auto [batch, rows, depth, columns, transpose_a, transpose_b] = product;
  const float one = 1, zero = 0;
  check(cublasSgemmStridedBatched(handle_.get(), transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                                  transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, columns, rows, depth,
                                  &one,                                               //
                                  b, transpose_b ? depth : columns, depth * columns,  //
                                  a, transpose_a ? rows : depth, rows * depth,        //
                                  &zero, c, columns, rows * columns, batch),
        "multiply two matrices");
}

}  // namespace unseen::cuda

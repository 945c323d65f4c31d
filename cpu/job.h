// A task of a plan, bound to its memory and ready to run on the CPU.
#pragma once

#include <functional>

#include "core/plan/plan.h"

// One build runs on any x86-64 processor, with the widest vectors that it has. The sanitizers start
// too late for the loader to make that choice.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define UNSEEN_VECTORISED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define UNSEEN_VECTORISED
#endif

// For the parts of such a function, which would otherwise be built for plain x86-64 alone.
#define UNSEEN_INLINE [[gnu::always_inline]] inline

namespace unseen::cpu {

using Job = std::function<void()>;

struct Address {
  std::byte* data = nullptr;
  DType type = DType::f32;

  template <class Element>
  Element* as() const {
    return reinterpret_cast<Element*>(data);
  }
  std::byte* at(int64_t element) const { return data + element * size_of(type); }

  // Asks for elements first to end − 1 to be brought into the second-level cache. GCC drops a
  // call to this, as having no effect, unless it is inlined first.
  UNSEEN_INLINE void prefetch(int64_t first, int64_t end) const {
    constexpr int64_t kCacheLine = 64;
    const int64_t size = size_of(type);
    for (int64_t byte = first * size; byte < end * size; byte += kCacheLine)
      __builtin_prefetch(data + byte, 0, 2);
  }
};

template <class To, class From>
UNSEEN_INLINE void convert(To* __restrict__ to, const From* __restrict__ from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i]);
}

// Between floats and elements first to first + count − 1 of an f32 or bf16 buffer.
void read_reals(float* to, Address from, int64_t first, int64_t count);
void write_reals(Address to, int64_t first, const float* from, int64_t count);

// Working memory for the job that is running. The next job is given the same.
std::byte* scratch(size_t bytes);

// `buffers` has the address of each of the plan's buffers.
Job kernel_job(const Kernel& kernel, const std::vector<Address>& buffers);

// Who does convolutions and matrix products: "onednn" where the build has it, or "reference".
struct ProductLibrary {
  static constexpr const char* kKind = "library";
  std::string version;
  std::function<bool()> has_fast_bf16;
  std::function<Job(const op::Convolution&, Address first, Address second, Address out,
                    bool trains)>
      convolution;
  std::function<Job(const op::Matmul&, const float* a, const float* b, float* c)> matmul;
};

// Any task that is not a fused kernel.
Job library_job(const Plan& plan, const Task& task, const std::vector<Address>& buffers,
                const ProductLibrary& library);

}  // namespace unseen::cpu

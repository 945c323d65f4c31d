// Counter-based random numbers. A draw is a pure function of the seed, its purpose and the step, so
// there is no generator state to save, and every device draws the same numbers.
#pragma once

#include <string_view>

#include "core/tensor.h"

namespace unseen {

// For use inside a Step. Each call is a draw of its own, made afresh as `step` changes. A copy
// repeats the draws of the original.
class Random {
 public:
  Random(uint64_t seed, std::string_view purpose, const Tensor& step = 0);

  // Draws that stay the same however many are taken from this one.
  Random fork(std::string_view purpose) const { return {key_, purpose, step_}; }

  Tensor uniform(const Shape& shape);  // between 0 and 1, and never either
  Tensor uniform(const Shape& shape, double low, double high);
  Tensor normal(const Shape& shape);
  Tensor bernoulli(const Shape& shape, double probability);  // real 1s and 0s
  Tensor integers(const Shape& shape, int64_t below);        // for `below` up to 2^23
  Tensor permutation(int64_t count);                         // takes count² work: for batches

 private:
  uint32_t key_, draws_ = 0;
  Tensor step_;
};

// The same generator on the host, for initial weights and the order of an epoch.
class HostRandom {
 public:
  HostRandom(uint64_t seed, std::string_view purpose, uint32_t step = 0);

  double uniform();
  double normal();
  uint32_t below(uint32_t limit);
  std::vector<int32_t> permutation(int64_t count);

 private:
  uint32_t bits();
  uint32_t key_, step_, draws_ = 0;
};

}  // namespace unseen

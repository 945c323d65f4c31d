// Exact nearest-neighbour search among features scaled to unit length, on the current device.
#pragma once

#include "core/tensor.h"
#include "detect/matrix.h"

namespace unseen {

class NeighbourSearch {
 public:
  explicit NeighbourSearch(const FloatMatrix& features);

  // From each row of `queries` to its k-th nearest feature, with k counted from 1.
  Vector kth_squared_distance(const FloatMatrix& queries, int64_t k) const;

 private:
  Tensor bank_;
};

}  // namespace unseen

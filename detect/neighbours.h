// Exact nearest-neighbour search among features scaled to unit length.
#pragma once

#include "detect/matrix.h"

namespace unseen {

class NeighbourSearch {
 public:
  explicit NeighbourSearch(const FloatMatrix& features);

  // From each row of `queries` to its k-th nearest feature, with k counted from 1.
  Vector kth_squared_distance(const FloatMatrix& queries, int64_t k) const;

 private:
  Matrix bank_;
};

}  // namespace unseen

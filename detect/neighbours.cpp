#include "detect/neighbours.h"

#include "detect/features.h"
#include "detect/linear_algebra.h"

namespace unseen {

NeighbourSearch::NeighbourSearch(const FloatMatrix& features)
    : bank_(unit_rows(to_double(features))) {}

Vector NeighbourSearch::kth_squared_distance(const FloatMatrix& queries, int64_t k) const {
  return score_blocks({queries, FloatMatrix(queries.rows, 0)}, [&](Matrix h, const Matrix&) {
    const Matrix cosines = row_products(unit_rows(std::move(h)), bank_);
    return for_each_row(
        cosines, [&](int64_t i) { return 2 - 2 * largest_values(cosines.row(i), k).back(); });
  });
}

}  // namespace unseen

#include "detect/neighbours.h"

#include <algorithm>

#include "core/ops.h"
#include "core/step.h"

namespace unseen {

NeighbourSearch::NeighbourSearch(const FloatMatrix& features)
    : bank_(evaluate(unit(Tensor({features.rows, features.columns}, features.values)))),
      squared_lengths_(evaluate(sum(square(bank_), {1}))) {}

// |q − b|² = |q|² + |b|² − 2 q·b: one matrix product, then a selection in each row. Every batch has
// the same size, so a query gives the same bits alone as among others.
Vector NeighbourSearch::kth_squared_distance(const FloatMatrix& queries, int64_t k) const {
  constexpr int64_t kMostDistances = 1 << 25;
  const int64_t batch = std::clamp<int64_t>(kMostDistances / bank_.size(0), 16, 256);
  const Variable input = Variable::zeros({batch, queries.columns}),
                 output = Variable::zeros({batch, 1});
  const Step search([&] {
    const Tensor q = unit(input);
    output.assign(row_sum(square(q)) +
                  kth_smallest(squared_lengths_ - 2 * matmul(q, transpose(bank_)), k));
  });
  Vector distances;
  for (int64_t first = 0; first < queries.rows; first += batch) {
    const int64_t count = std::min(batch, queries.rows - first);
    input.upload(queries.slice(first, count).values);
    search();
    const std::vector<float> found = output.value().values();
    distances.insert(distances.end(), found.begin(), found.begin() + count);
  }
  return distances;
}

}  // namespace unseen

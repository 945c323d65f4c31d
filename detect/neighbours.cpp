#include "detect/neighbours.h"

#include <algorithm>

#include "core/ops.h"
#include "core/step.h"

namespace unseen {

// |q − b|² = |q|² + (q, 1)·(−2b, |b|²): one matrix product, then a selection in each row. The zeros
// after |b|² keep the rows aligned.
NeighbourSearch::NeighbourSearch(const FloatMatrix& features) {
  const Tensor b = unit(Tensor({features.rows, features.columns}, features.values));
  const int64_t zeros = round_up(features.columns + 1, 4) - features.columns - 1;
  bank_ = evaluate(pad(concat({-2 * b, row_sum(square(b))}, 1), 1, 0, zeros));
}

// Every batch has the same size, so a query gives the same bits alone as among others.
Vector NeighbourSearch::kth_squared_distance(const FloatMatrix& queries, int64_t k) const {
  constexpr int64_t kMostDistances = 1 << 25;
  const int64_t batch = std::clamp<int64_t>(kMostDistances / bank_.size(0), 16, 256);
  const Variable input = Variable::zeros({batch, queries.columns}),
                 output = Variable::zeros({batch, 1});
  const Step search([&] {
    const Tensor q = unit(input);
    const Tensor ones = Tensor::full({batch, bank_.size(1) - q.size(1)}, 1);
    output.assign(row_sum(square(q)) +
                  kth_smallest(matmul(concat({q, ones}, 1), transpose(bank_)), k));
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

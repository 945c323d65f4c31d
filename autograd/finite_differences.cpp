#include "autograd/finite_differences.h"

#include <numeric>

#include "base/error.h"
#include "core/graph.h"
#include "core/reference/exact.h"

namespace unseen {

std::vector<double> finite_differences(const Tensor& loss, const Tensor& source, double h) {
  std::vector<int64_t> all(source.count());
  std::iota(all.begin(), all.end(), 0);
  return finite_differences(loss, source, all, h);
}

std::vector<double> finite_differences(const Tensor& loss, const Tensor& source,
                                       const std::vector<int64_t>& elements, double h) {
  const auto* read = std::get_if<op::Read>(&source.node()->operation);
  require(read != nullptr, "finite_differences: the source must be in memory; evaluate it first");
  Substitutes nudged{{read->storage.get(), exact_values(source)}};
  std::vector<double>& x = nudged.begin()->second;

  std::vector<double> slopes;
  slopes.reserve(elements.size());
  for (const int64_t i : elements) {
    const double centre = x[i];
    x[i] = centre + h;
    const double above = exact_values(loss, nudged).at(0);
    x[i] = centre - h;
    const double below = exact_values(loss, nudged).at(0);
    x[i] = centre;
    slopes.push_back((above - below) / (2 * h));
  }
  return slopes;
}

}  // namespace unseen

#include "autograd/finite_differences.h"

#include "base/error.h"
#include "core/graph.h"
#include "core/reference/exact.h"

namespace unseen {

std::vector<double> finite_differences(const Tensor& loss, const Tensor& source, double h) {
  const auto* read = std::get_if<op::Read>(&source.node()->operation);
  require(read != nullptr, "finite_differences: the source must be in memory; evaluate it first");
  Substitutes nudged{{read->storage.get(), exact_values(source)}};
  std::vector<double>& x = nudged.begin()->second;

  std::vector<double> slopes(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const double centre = x[i];
    x[i] = centre + h;
    const double above = exact_values(loss, nudged).at(0);
    x[i] = centre - h;
    const double below = exact_values(loss, nudged).at(0);
    x[i] = centre;
    slopes[i] = (above - below) / (2 * h);
  }
  return slopes;
}

}  // namespace unseen

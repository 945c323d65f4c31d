// SCALE (Xu et al., 2024): h is multiplied by exp(r), where r = Σh / Σ(the k largest of h).
#include <numeric>

#include "detect/shaping.h"

namespace unseen {
namespace {

struct Scale : ActivationShaping {
  explicit Scale(Options& options)
      : ActivationShaping(
            options.number("scale-percentile", 85, "share of h outside the top k", kPercent)) {}

  void reshape(std::span<double> h, int64_t k) const override {
    constexpr double kLargestExponent = 500;  // r can reach D / k
    const double top = sum_of_largest(h, k);
    const double r = top > 0 ? std::accumulate(h.begin(), h.end(), 0.0) / top : 0;
    const double factor = std::exp(std::min(r, kLargestExponent));
    for (double& value : h) value *= factor;
  }
};

const RegisterDetector<Scale> registered{
    "scale",
    {"energy after scaling the feature by how flat it is",
     {.last_layer = true},
     {{"scale-percentile", ActivationShaping::percentiles()}}}};

}  // namespace
}  // namespace unseen

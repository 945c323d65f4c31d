// Activation shaping, the binary form (Djurisic et al., 2023): the k largest entries of h become
// Σh / k and the others zero.
#include <numeric>

#include "detect/shaping.h"

namespace unseen {
namespace {

struct BinaryShaping : ActivationShaping {
  explicit BinaryShaping(Options& options)
      : ActivationShaping(options.number("ash-percentile", 90, "share of h zeroed", kPercent)) {}

  // Of entries that tie for the last places, the earliest are kept.
  void reshape(std::span<double> h, int64_t k) const override {
    const double level = std::accumulate(h.begin(), h.end(), 0.0) / k;
    const double least = largest_values(h, k).back();
    int64_t places = k - std::ranges::count_if(h, [&](double value) { return value > least; });
    for (double& value : h) value = value > least || (value == least && places-- > 0) ? level : 0;
  }
};

const RegisterDetector<BinaryShaping> registered{
    "ash",
    {"energy after levelling the largest activations and zeroing the rest",
     {.last_layer = true},
     {{"ash-percentile", ActivationShaping::percentiles()}}}};

}  // namespace
}  // namespace unseen

// Rectified activations (Sun et al., 2021): E(W min(h, t) + b), where t is a percentile of all the
// activations of the validation images.
#include <algorithm>

#include "detect/detector.h"
#include "detect/statistics.h"

namespace unseen {
namespace {

struct RectifiedActivations : Detector {
  double percent, ceiling = 0;
  LastLayer layer;

  explicit RectifiedActivations(Options& options)
      : percent(options.number("react-percentile", 90, "where activations are clipped", kPercent)) {
  }

  void fit(Reference& known) override {
    layer = known.last_layer();
    ceiling = percentile(to_double(known.validation().features).values, percent);
  }

  Scores score(const Features& set) const override {
    return score_blocks(set, [&](Matrix h, const Matrix&) {
      for (double& value : h.values) value = std::min(value, ceiling);
      return energies(layer.logits(h));
    });
  }

  Fitted fitted() const override { return {{"ceiling", ceiling}}; }
};

const RegisterDetector<RectifiedActivations> registered{
    "react",
    {"energy after clipping large activations",
     {.validation = true, .last_layer = true},
     {{"react-percentile", {"85", "90", "95", "99"}}}}};

}  // namespace
}  // namespace unseen

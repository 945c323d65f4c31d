// Simplified Hopfield energy (Zhang et al., 2023): h·m_y, where m_c is the mean feature of the
// training images of class c that are classified correctly, or zero if there are none.
#include <algorithm>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct HopfieldEnergy : Detector {
  Matrix patterns;

  void fit(Reference& known) override {
    const Features& set = known.training();
    const std::vector<int32_t> predicted = predict(set.logits).classes;
    patterns = {set.logits.columns, set.features.columns};
    Vector counts(patterns.rows);
    for (int64_t i = 0; i < set.count(); ++i) {
      if (predicted[i] != set.labels[i]) continue;
      const std::span<double> pattern = patterns.row(predicted[i]);
      std::ranges::transform(pattern, set.features.row(i), pattern.begin(), std::plus{});
      ++counts[predicted[i]];
    }
    for (int64_t c = 0; c < patterns.rows; ++c)
      for (double& value : patterns.row(c)) value = ratio(value, counts[c]);
  }

  Scores score(const Features& set) const override {
    return score_rows(set, [&](Row h, Row z) { return dot(h, patterns.row(place_of_largest(z))); });
  }
};

const RegisterDetector<HopfieldEnergy> registered{
    "she", {"inner product with the predicted class's mean feature", {.training = true}}};

}  // namespace
}  // namespace unseen

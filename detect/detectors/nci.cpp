// Neural-collapse inspired (Liu and Qin, 2025): w_y·(h − μ) / |h − μ| + α |h|₁.
#include <cmath>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct CollapseInspired : Detector {
  double alpha;
  Vector mean;
  Matrix weight;

  explicit CollapseInspired(Options& options)
      : alpha(options.number("nci-alpha", 1e-4, "weight of the L1 norm", kNotNegative)) {}

  void fit(Reference& known) override {
    mean = known.mean();
    weight = known.last_layer().weight;
  }

  Scores score(const Features& set) const override {
    return score_rows(set, [&](Row h, Row z) {
      const Row w = weight.row(place_of_largest(z));
      return ratio(dot(w, h) - dot(w, mean), std::sqrt(squared_distance(h, mean))) +
             alpha * l1_norm(h);
    });
  }
};

const RegisterDetector<CollapseInspired> registered{
    "nci",
    {"alignment with the predicted class's weights",
     {.training = true, .last_layer = true},
     {{"nci-alpha", {"0.0001", "0.001", "0.01", "0.1"}}}}};

}  // namespace
}  // namespace unseen

// Temperature scaling (Guo et al., 2017): max softmax(z / T), with the T that is likeliest on the
// validation images.
#include <cmath>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

// The loss Σ E(β z) − β z_label is convex in β = 1 / T. Its slope, Σ softmax(β z)·z − z_label,
// rises with β, so bisection finds the optimum itself.
double likeliest_temperature(const Features& set) {
  const Matrix z = to_double(set.logits);
  double low = 0.1, high = 100;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = std::sqrt(low * high);
    double slope = 0;
    for (int64_t i = 0; i < z.rows; ++i)
      slope += dot(softmax(z.row(i), middle), z.row(i)) - z(i, set.labels[i]);
    (slope > 0 ? low : high) = middle;
  }
  return low;
}

struct TemperatureScaling : Detector {
  double temperature = 1;

  // Without one mistake the optimum is T = 0, where all scores tie.
  void fit(Reference& known) override {
    const Features& set = known.validation();
    temperature = predict(set.logits).classes == set.labels ? 1 : likeliest_temperature(set);
  }

  Scores score(const Features& set) const override {
    return score_rows(set, [&](Row, Row z) { return largest(softmax(z, temperature)); });
  }

  Fitted fitted() const override { return {{"temperature", temperature}}; }
};

const RegisterDetector<TemperatureScaling> registered{
    "tempscale", {"the largest probability at a calibrated temperature", {.validation = true}}};

}  // namespace
}  // namespace unseen

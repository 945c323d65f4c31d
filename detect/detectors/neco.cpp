// Neural collapse (Ben Ammar et al., 2024): |P s| / |s|, where s is h standardised by the training
// mean and deviation, and P holds the d principal axes of s.
#include <cmath>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct NeuralCollapse : Detector {
  CountSetting wanted_dimension;
  Vector mean, deviation;
  Matrix axes;

  explicit NeuralCollapse(Options& options)
      : wanted_dimension(options, "neco-dimension", 100, "principal axes; at most D/2 by default") {
  }

  void fit(Reference& known) override {
    Matrix correlation = known.statistics().total;
    const int64_t width = correlation.rows;
    const int64_t d = wanted_dimension.within(width - 1, width / 2, "one below the feature width");
    mean = known.mean();
    deviation = for_each_row(correlation, [&](int64_t j) {
      const double spread = std::sqrt(correlation(j, j));
      return spread > 1e-10 * std::abs(mean[j]) ? spread : 1;  // a constant entry is left as it is
    });
    for (int64_t i = 0; i < width; ++i)
      for (int64_t j = 0; j < width; ++j) correlation(i, j) /= deviation[i] * deviation[j];
    axes = symmetric_eigenbasis(correlation).vectors.slice(0, d);
  }

  Scores score(const Features& set) const override {
    return score_blocks(set, [&](Matrix s, const Matrix&) {
      for (int64_t i = 0; i < s.rows; ++i)
        for (int64_t j = 0; j < s.columns; ++j) s(i, j) = (s(i, j) - mean[j]) / deviation[j];
      const Matrix along = row_products(s, axes);
      return for_each_row(s, [&](int64_t i) { return ratio(norm(along.row(i)), norm(s.row(i))); });
    });
  }

  Fitted fitted() const override { return {{"dimension", axes.rows}}; }
};

const RegisterDetector<NeuralCollapse> registered{
    "neco",
    {"share of the standardised feature that lies in the principal subspace",
     {.training = true},
     {{"neco-dimension", {"16", "32", "64", "100", "128", "256", "512", "768"}}}}};

}  // namespace
}  // namespace unseen

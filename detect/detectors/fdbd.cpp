// Distance to the decision boundaries (Liu and Qin, 2024): Σ_{c≠y} (z_y − z_c) / |w_y − w_c|,
// over |h − μ| with the training mean μ, or else over |h|.
#include <cmath>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct BoundaryDistance : Detector {
  bool from_mean;
  Vector centre;
  Matrix gaps;  // |w_y − w_c|

  explicit BoundaryDistance(Options& options)
      : from_mean(options.choice("fdbd-centre", "mean", "where the feature's length is taken from",
                                 {"mean", "origin"}) == "mean") {}

  void fit(Reference& known) override {
    const Matrix& w = known.last_layer().weight;
    centre = from_mean ? known.mean() : Vector(w.columns);
    gaps = {w.rows, w.rows};
    for (int64_t y = 0; y < w.rows; ++y)
      for (int64_t c = 0; c < y; ++c)
        gaps(y, c) = gaps(c, y) = std::sqrt(squared_distance(w.row(y), w.row(c)));
  }

  Scores score(const Features& set) const override {
    return score_rows(set, [&](Row h, Row z) {
      const int64_t y = place_of_largest(z);
      double margins = 0;
      for (int64_t c = 0; c < gaps.columns; ++c) margins += ratio(z[y] - z[c], gaps(y, c));
      return ratio(margins, std::sqrt(squared_distance(h, centre)));
    });
  }
};

const RegisterDetector<BoundaryDistance> registered{"fdbd",
                                                    {"distance to the decision boundaries",
                                                     {.training = true, .last_layer = true},
                                                     {{"fdbd-centre", {"mean", "origin"}}}}};

}  // namespace
}  // namespace unseen

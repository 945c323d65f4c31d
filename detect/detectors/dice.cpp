// Directed sparsification (Sun and Li, 2022): E((W ⊙ m) h + b). The mask m keeps the weights whose
// mean contribution W_cj μ_j is above a percentile of the whole matrix.
#include "detect/detector.h"
#include "detect/statistics.h"

namespace unseen {
namespace {

struct DirectedSparsification : Detector {
  double percent;
  LastLayer sparse;

  explicit DirectedSparsification(Options& options)
      : percent(options.number("dice-percentile", 90, "share of weights zeroed", kPercent)) {}

  void fit(Reference& known) override {
    sparse = known.last_layer();
    const Vector& mean = known.mean();
    Vector contributions = sparse.weight.values;
    for (size_t i = 0; i < contributions.size(); ++i) contributions[i] *= mean[i % mean.size()];
    const double threshold = percentile(contributions, percent);
    for (size_t i = 0; i < contributions.size(); ++i)
      if (contributions[i] <= threshold) sparse.weight.values[i] = 0;
  }

  Scores score(const Features& set) const override {
    return score_blocks(set,
                        [&](const Matrix& h, const Matrix&) { return energies(sparse.logits(h)); });
  }
};

const RegisterDetector<DirectedSparsification> registered{
    "dice",
    {"energy from the weights that contribute most", {.training = true, .last_layer = true}}};

}  // namespace
}  // namespace unseen

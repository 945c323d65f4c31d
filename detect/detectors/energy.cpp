// Energy (Liu et al., 2020): T E(z / T).
#include "detect/detector.h"

namespace unseen {
namespace {

struct Energy : Detector {
  double temperature;

  explicit Energy(Options& options)
      : temperature(options.number("energy-temperature", 1, "divides the logits", kPositive)) {}

  Scores score(const Features& set) const override {
    return score_rows(set, [&](Row, Row z) {
      Vector cooled(z.begin(), z.end());
      for (double& logit : cooled) logit /= temperature;
      return temperature * log_sum_exp(cooled);
    });
  }
};

const RegisterDetector<Energy> registered{"energy", {"log-sum-exp of the logits"}};

}  // namespace
}  // namespace unseen

// Generalised entropy (Liu et al., 2023): −Σ (p (1 − p))^γ over the M largest probabilities.
#include <algorithm>
#include <cmath>

#include "detect/detector.h"

namespace unseen {
namespace {

struct GeneralisedEntropy : Detector {
  double gamma;
  int64_t classes;

  explicit GeneralisedEntropy(Options& options)
      : gamma(options.number("gen-gamma", 0.1, "the exponent", kPositive)),
        classes(options.integer("gen-classes", 100, "most classes summed over", kPositive)) {}

  // A small γ magnifies tiny values of 1 − p, so they are taken from log p and not by subtraction.
  Scores score(const Features& set) const override {
    return score_rows(set, [&](Row, Row z) {
      Vector log_p = log_softmax(z);
      std::ranges::sort(log_p, std::greater{});
      double entropy = 0;
      for (int64_t c = 0; c < std::min(classes, std::ssize(z)); ++c)
        entropy += std::exp(gamma * (log_p[c] + std::log(-std::expm1(log_p[c]))));
      return -entropy;
    });
  }
};

const RegisterDetector<GeneralisedEntropy> registered{
    "gen",
    {"generalised entropy of the probabilities",
     {},
     {{"gen-gamma", {"0.01", "0.1", "0.5", "1", "2", "5", "10"}},
      {"gen-classes", {"10", "50", "100", "200", "500", "1000"}}}}};

}  // namespace
}  // namespace unseen

// Mahalanobis distance (Lee et al., 2018): −min_c (h − μ_c)ᵀ Σ⁺ (h − μ_c), with the class means μ_c
// and the covariance Σ within classes. Last layer only, and no change to the input.
#include "detect/detector.h"
#include "detect/gaussians.h"

namespace unseen {
namespace {

struct Mahalanobis : Detector {
  Gaussians classes;

  void fit(Reference& known) override {
    classes = {known.statistics().class_means, known.within_whitening()};
  }

  Scores score(const Features& set) const override {
    return score_blocks(set,
                        [&](Matrix h, const Matrix&) { return classes.closeness(std::move(h)); });
  }
};

const RegisterDetector<Mahalanobis> registered{
    "mds", {"Mahalanobis distance to the nearest class", {.training = true}}};

}  // namespace
}  // namespace unseen

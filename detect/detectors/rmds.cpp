// Relative Mahalanobis distance (Ren et al., 2021): −min_c (d_c − d₀), where d_c is the distance of
// `mds` and d₀ the distance under one Gaussian over all training features.
#include "detect/detector.h"
#include "detect/gaussians.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct RelativeMahalanobis : Detector {
  Gaussians classes, background;

  void fit(Reference& known) override {
    const ClassStatistics& h = known.statistics();
    classes = {h.class_means, known.within_whitening()};
    background = {Matrix(1, std::ssize(h.mean), h.mean), whitening(h.total)};
  }

  Scores score(const Features& set) const override {
    return score_blocks(set, [&](const Matrix& h, const Matrix&) {
      const Scores to_class = classes.closeness(h), to_all = background.closeness(h);
      return for_each_row(h, [&](int64_t i) { return to_class[i] - to_all[i]; });
    });
  }
};

const RegisterDetector<RelativeMahalanobis> registered{
    "rmds", {"Mahalanobis distance to a class, less that to all data", {.training = true}}};

}  // namespace
}  // namespace unseen

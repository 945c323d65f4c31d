// GradNorm (Huang et al., 2021): the L1 norm of the gradient of −Σ_c log p_c with respect to W.
// That gradient is the outer product of C p − 1 and h, so its norm is |h|₁ |C p − 1|₁.
#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct GradientNorm : Detector {
  Scores score(const Features& set) const override {
    return score_rows(set, [](Row h, Row z) {
      Vector excess = softmax(z);
      for (double& p : excess) p = z.size() * p - 1;
      return l1_norm(h) * l1_norm(excess);
    });
  }
};

const RegisterDetector<GradientNorm> registered{
    "gradnorm", {"size of the last layer's gradient towards a uniform prediction"}};

}  // namespace
}  // namespace unseen

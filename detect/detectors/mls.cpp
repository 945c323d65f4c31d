// Maximum logit (Hendrycks et al., 2022): max z.
#include "detect/detector.h"

namespace unseen {
namespace {

struct MaximumLogit : Detector {
  Scores score(const Features& set) const override {
    return score_rows(set, [](Row, Row z) { return largest(z); });
  }
};

const RegisterDetector<MaximumLogit> registered{"mls", {"the largest logit"}};

}  // namespace
}  // namespace unseen

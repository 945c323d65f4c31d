// Maximum softmax probability (Hendrycks and Gimpel, 2017): max p.
#include "detect/detector.h"

namespace unseen {
namespace {

struct MaximumSoftmax : Detector {
  Scores score(const Features& set) const override { return predict(set.logits).confidence; }
};

const RegisterDetector<MaximumSoftmax> registered{"msp", {"the largest softmax probability"}};

}  // namespace
}  // namespace unseen

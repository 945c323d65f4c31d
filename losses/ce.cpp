// The baseline: cross-entropy on the labelled images, and no outliers.
#include "losses/loss.h"

namespace unseen {
namespace {

struct CrossEntropy : Loss {
  Tensor operator()(const Pass& pass) const override { return term(pass); }

  Tensor term(const Pass& pass) const override {
    return cross_entropy(pass.labelled_logits(), pass.labels());
  }
};

const RegisterLoss<CrossEntropy> registered{"ce", "cross-entropy, the baseline"};

}  // namespace
}  // namespace unseen

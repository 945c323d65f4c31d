// The baseline: cross-entropy on the labelled images, and no outliers. It is the first part of
// Eq. 24 of the SA paper, which maximises E_ID[log p_y]. With p = softmax(z), over N rows:
//
//   L = −(1/N) Σ_rows log p_y        ∂L/∂z = (p − 1_y) / N
//
// Nearly every method starts from it, so it is derived and computed in loss.cpp.
#include "losses/loss.h"

namespace unseen {
namespace {

struct CrossEntropy : Loss {
  Tensor operator()(const Pass& pass) const override { return term(pass); }
  Tensor term(const Pass& pass) const override { return pass.cross_entropy(); }
};

const RegisterLoss<CrossEntropy> registered{"ce", "cross-entropy, the baseline"};

}  // namespace
}  // namespace unseen

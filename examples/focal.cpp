// Focal loss (Lin et al., 2017): rows that the network already gets right count for less.
//
// With p = softmax(z), and q = p_y for the true class, each row has the loss −(1 − q)² log q. That
// is cross-entropy plus a term:
//
//   f = (1 − (1 − q)²) log q = q (2 − q) log q
//
// Since ∂q/∂z_j = q (t_j − p_j), where t is the one-hot label,
//
//   ∂f/∂z_j = q (2 (1 − q) log q + 2 − q) (t_j − p_j)
#include "losses/loss.h"

namespace unseen {
namespace {

struct Focal : Loss {
  double share;

  explicit Focal(Options& options)
      : share(options.number("focal-share", 1, "from cross-entropy to focal loss", kZeroToOne)) {}

  void adjust(Recipe& recipe) const override { recipe.score = "energy"; }

  double weight() const override { return share; }
  Tensor term(const Pass& pass) const override {
    const Tensor z = pass.labelled_logits(), t = pass.targets();
    const Tensor log_q = row_sum(t * log_softmax(z));
    const Tensor q = exp(log_q);
    const Tensor f = q * (2 - q) * log_q;

    // `return mean(f)` would do: autograd needs no help.
    const Tensor slope = q * (2 * (1 - q) * log_q + 2 - q) * (t - softmax(z)) / z.size(0);
    return with_gradient(mean(f), z, slope);
  }
};

const RegisterLoss<Focal> registered{"focal", "focal loss"};

}  // namespace
}  // namespace unseen

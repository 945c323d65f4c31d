#include "losses/loss.h"

namespace unseen {

Descent Loss::descend(const Batch& batch, const Context& context) const {
  return context.differentiate(batch, Mode::training(context.random));
}

Tensor Loss::operator()(const Pass& pass) const {
  return cross_entropy(pass.labelled_logits(), pass.labels()) + weight() * term(pass);
}

// With p = softmax(z), ∂log p_k/∂z_j = δ_kj − p_j. So each of the N rows has ∂L/∂z = (p − 1_y) / N.
Tensor cross_entropy(const Tensor& z, const Tensor& labels) {
  const Tensor log_p = log_softmax(z);
  const Tensor slope = (exp(log_p) - one_hot(labels, z.size(1))) / z.size(0);
  return with_gradient(-mean(pick(log_p, labels)), z, slope);
}

std::unique_ptr<Loss> make_loss(const std::string& name, Options& options) {
  return Registry<LossEntry>::find(name).make(options);
}

}  // namespace unseen

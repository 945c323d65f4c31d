#include "losses/loss.h"

namespace unseen {

Tensor Pass::targets() const {
  return batch.targets.defined() ? batch.targets : one_hot(labels(), logits().size(1));
}

Tensor Pass::cross_entropy() const { return unseen::cross_entropy(labelled_logits(), targets()); }

Descent Loss::descend(const Batch& batch, const Context& context) const {
  return context.differentiate(batch, Mode::training(context.random));
}

Tensor Loss::operator()(const Pass& pass) const {
  // Recorded first, as in a sum, so that both add up their gradients in the same order.
  const Tensor first = pass.cross_entropy();
  return first + weight() * term(pass);
}

Tensor Loss::term(const Pass& /*pass*/) const {
  fail("this loss states no term to add to another: put it first in the sum");
}

// With p = softmax(z), ∂log p_k/∂z_j = δ_kj − p_j. The targets of a row add up to 1, so
//
//   ∂(−Σ_k t_k log p_k)/∂z_j = −Σ_k t_k (δ_kj − p_j) = p_j − t_j
//
// and the mean over N rows has ∂L/∂z = (p − t) / N.
Tensor cross_entropy(const Tensor& z, const Tensor& targets) {
  const Tensor t = is_integer(targets.type()) ? one_hot(targets, z.size(1)) : targets;
  const Tensor log_p = log_softmax(z);
  const Tensor slope = (exp(log_p) - t) / z.size(0);
  return with_gradient(-mean(row_sum(t * log_p)), z, slope);
}

}  // namespace unseen

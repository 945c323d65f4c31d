#include "losses/parts/invariance.h"

namespace unseen {

InvarianceLoss::InvarianceLoss(Options& options, const std::string& name)
    : lambda_(options.number(name + "-weight", 1, "of the penalty", kNotNegative)),
      rise_(options.number(name + "-rise", 0.05,
                           "share of the run over which that weight rises from 0", kZeroToOne)) {}

void InvarianceLoss::build(const Scope& scope, const Session& session) {
  environment = scope.state("environment", {session.training_set.count}, DType::i32);
}

void InvarianceLoss::begin(const Session& session) {
  std::vector<int32_t> halves =
      HostRandom(session.seed, "environments").permutation(environment.size(0));
  for (int32_t& place : halves) place %= 2;
  environment.upload(halves);
}

Tensor InvarianceLoss::mean_in_each(const Tensor& x, const Tensor& member) {
  return sum(x * member, {0}) / maximum(sum(member, {0}), 1);
}

Tensor InvarianceLoss::operator()(const Pass& pass) const {
  const Tensor member = member_of(pass.batch);
  const Tensor row_losses = -row_sum(pass.targets() * log_softmax(pass.labelled_logits()));
  return sum(mean_in_each(row_losses, member)) / sum(is_present(member)) + lambda_ * term(pass);
}

Tensor InvarianceLoss::term(const Pass& pass) const {
  // The p_k − t_k add up to 0, so log p can stand for z. Large logits then cannot cancel.
  const Tensor log_p = log_softmax(pass.labelled_logits());
  const Tensor q = row_sum((exp(log_p) - pass.targets()) * log_p);
  const Tensor risen = rise_ > 0 ? minimum(pass.context.progress / rise_, 1) : 1;
  return risen * penalty(q, member_of(pass.batch));
}

}  // namespace unseen

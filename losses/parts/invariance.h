// What IRM and KerHRM share. Both split the training set into two environments, and ask for one
// classifier that is the best in each.
//
// If it is, then scaling its logits by w cannot help in either. So they penalise the slope of the
// cross-entropy in w, at w = 1. With p = softmax(z) and the target t, each row has
//
//   q = ∂/∂w (log Σ_k exp(w z_k) − w Σ_k t_k z_k) = Σ_k (p_k − t_k) z_k
//
// Having q in closed form spares a derivative of a derivative.
#pragma once

#include "losses/loss.h"

namespace unseen {

// L = the mean of the environments' cross-entropies + λ · penalty, where λ rises from 0.
class InvarianceLoss : public Loss {
 public:
  // Its flags start with `name`.
  InvarianceLoss(Options& options, const std::string& name);

  void build(const Scope& scope, const Session& session) override;
  // Two random halves.
  void begin(const Session& session) override;
  Tensor operator()(const Pass& pass) const override;
  Tensor term(const Pass& pass) const override;
  double weight() const override { return lambda_; }

 protected:
  // q is [rows, 1], and `member` is [rows, 2], with a 1 for each row's environment.
  virtual Tensor penalty(const Tensor& q, const Tensor& member) const = 0;

  // The mean of x over each environment's rows, or 0 where it has none.
  static Tensor mean_in_each(const Tensor& x, const Tensor& member);
  // 1 for each environment that has a row, and 0 otherwise.
  static Tensor is_present(const Tensor& member) { return max(member, {0}); }

  Variable environment;  // 0 or 1, for each image of the training set

 private:
  Tensor member_of(const Batch& batch) const {
    return one_hot(gather(environment, {batch.indices}), 2);
  }

  double lambda_, rise_;
};

}  // namespace unseen

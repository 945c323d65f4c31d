// Supervision Adaptation: Eqs. 24 and 25 of the SA paper.
//
// The paper bounds a mixture of two objectives from below (see msmi.cpp, mbce.cpp and docs/sa.md),
// and so maximises
//
//   E_ID[log p_y] + α E_all[R],      R = Σ_k (π_k − p_k) log p_k
//
// where p = softmax(z), π holds the class frequencies, and "all" is the labelled images and the
// outliers together. π_k − p_k is the supervision that adapts: each image is pushed towards the
// classes that it has too little of. We minimise the negative, and split −R in two:
//
//   u = −Σ_k π_k log p_k      the cross-entropy against the prior, least at p = π
//   s = Σ_k p_k log p_k       minus the entropy, least at uniform p
//
// With ∂log p_k/∂z_j = δ_kj − p_j, and so ∂p_k/∂z_j = p_k (δ_kj − p_j):
//
//   ∂u/∂z_j = −Σ_k π_k (δ_kj − p_j)                 = p_j − π_j
//   ∂s/∂z_j = Σ_k (log p_k + 1) p_k (δ_kj − p_j)    = p_j (log p_j − s)
//
// Over the M rows of a batch:
//
//   L = cross-entropy on the labelled rows + (1/M) Σ_rows (α u + σ s)
//
// The paper has σ = α. Its authors' program weighs the two apart, so both can be set.
#include "losses/loss.h"

namespace unseen {
namespace {

Tensor adaptation(const Tensor& z, const Tensor& prior, double alpha, double sigma) {
  const Tensor log_p = log_softmax(z);
  const Tensor p = exp(log_p);
  const Tensor u = -row_sum(prior * log_p);
  const Tensor s = row_sum(p * log_p);

  const Tensor slope = (alpha * (p - prior) + sigma * p * (log_p - s)) / z.size(0);
  return with_gradient(mean(alpha * u + sigma * s), z, slope);
}

struct SupervisionAdaptation : Loss {
  double alpha, sigma;

  explicit SupervisionAdaptation(Options& options)
      : alpha(options.number("alpha", 0.2, "weight of the adaptive supervision", kNotNegative)),
        sigma(options.number("sigma", alpha, "weight of its entropy part, if not alpha",
                             kNotNegative)) {}

  void adjust(Recipe& recipe) const override {
    recipe.uses_outliers = true;
    recipe.readings.emplace_back("sa-weights");
  }

  // α is the weight, and the term is what is left: u + s, as the paper has it.
  double weight() const override { return alpha > 0 ? alpha : 1; }
  Tensor term(const Pass& pass) const override {
    return adaptation(pass.logits(), pass.context.prior, alpha / weight(), sigma / weight());
  }
};

const RegisterLoss<SupervisionAdaptation> registered{"sa", "Supervision Adaptation"};

}  // namespace
}  // namespace unseen

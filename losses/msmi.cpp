// Mixed Space Mutual Information: Eq. 8 of the SA paper, the first half of SA.
//
// A lower bound on the mutual information between images and labels (Eq. 7) leads it to maximise
//
//   E_ID[log p_y] + β E_all[−Σ_k P(k|x) log p_k]
//
// where p = softmax(z), and "all" is the labelled images and the outliers together. The true P(k|x)
// is unknown, and p stands in for it (Eq. 15). The second part is then the entropy of p. We
// minimise the negative, so over the M rows of a batch:
//
//   L = cross-entropy on the labelled rows + β (1/M) Σ_rows s        s = Σ_k p_k log p_k
//
// With ∂p_k/∂z_j = p_k (δ_kj − p_j):
//
//   ∂s/∂z_j = Σ_k (log p_k + 1) p_k (δ_kj − p_j) = p_j (log p_j − s)
//
// All of this comes through the factor p_k. Were that held fixed like a label, what remained would
// be Σ_k p_k (δ_kj − p_j) = 0, and the term would do nothing.
#include "losses/loss.h"

namespace unseen {
namespace {

struct MixedSpaceMutualInformation : Loss {
  double beta;

  // The paper takes β = α / (1 − α), and α is 0.2.
  explicit MixedSpaceMutualInformation(Options& options)
      : beta(options.number("beta", 0.25, "weight of the entropy", kNotNegative)) {}

  void adjust(Recipe& recipe) const override {
    recipe.uses_outliers = true;
    recipe.readings.emplace_back("msmi-beta");
  }

  double weight() const override { return beta; }
  Tensor term(const Pass& pass) const override {
    const Tensor& z = pass.logits();
    const Tensor log_p = log_softmax(z);
    const Tensor p = exp(log_p);
    const Tensor s = row_sum(p * log_p);
    return with_gradient(mean(s), z, p * (log_p - s) / z.size(0));
  }
};

const RegisterLoss<MixedSpaceMutualInformation> registered{
    "msmi", "Mixed Space Mutual Information, the first half of SA"};

}  // namespace
}  // namespace unseen

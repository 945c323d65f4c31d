// Multiple Binary Cross-Entropy: Eq. 17 of the SA paper, the second half of SA.
//
// Each class k has a discriminator D_k = sigmoid(log p_k) = p_k / (1 + p_k) (Eqs. 12 and 22), where
// p = softmax(z). It is to tell that class's images from all images, outliers among them. With π
// for the class frequencies, the paper maximises
//
//   E_ID[log D_y] − E_all[Σ_k π_k log(1 − D_k)]
//
// Now log D_k = log p_k − log(1 + p_k) and log(1 − D_k) = −log(1 + p_k). So one function,
//
//   b(w) = Σ_k w_k log(1 + p_k)
//
// gives both parts. We minimise the negative, with t for a row's one-hot label:
//
//   L = cross-entropy + mean over labelled rows of b(t) − mean over all rows of b(π)
//
// With ∂p_k/∂z_j = p_k (δ_kj − p_j):
//
//   ∂b/∂z_j = Σ_k w_k p_k (δ_kj − p_j) / (1 + p_k) = w_j D_j − p_j Σ_k w_k D_k
//
// A binary log-likelihood would add its two parts where Eq. 17 subtracts them. But only the printed
// sign flattens the predictions for outliers, and Eqs. 20 to 25 depend on it.
#include "losses/loss.h"

namespace unseen {
namespace {

Tensor mean_b(const Tensor& z, const Tensor& w) {
  const Tensor p = softmax(z);
  const Tensor D = p / (1 + p);
  const Tensor slope = (w * D - p * row_sum(w * D)) / z.size(0);
  return with_gradient(mean(row_sum(w * log1p(p))), z, slope);
}

struct MultipleBinaryCrossEntropy : Loss {
  bool is_as_printed;

  explicit MultipleBinaryCrossEntropy(Options& options)
      : is_as_printed(options.choice("mbce-sign", "printed", "between the two parts of Eq. 17",
                                     {"printed", "textbook"}) == "printed") {}

  void adjust(Recipe& recipe) const override {
    recipe.uses_outliers = true;
    recipe.readings.emplace_back("mbce-sign");
  }

  Tensor term(const Pass& pass) const override {
    const Tensor of_labelled = mean_b(pass.labelled_logits(), pass.targets());
    const Tensor of_all = mean_b(pass.logits(), pass.context.prior);
    return is_as_printed ? of_labelled - of_all : of_labelled + of_all;
  }
};

const RegisterLoss<MultipleBinaryCrossEntropy> registered{
    "mbce", "Multiple Binary Cross-Entropy, the second half of SA"};

}  // namespace
}  // namespace unseen

// Label smoothing (Szegedy et al., 2016).
//
// A share ε of each one-hot label t is spread over all K classes, so the target is (1 − ε) t + ε/K.
// Cross-entropy is linear in its target. With p = softmax(z), each of the N labelled rows has
//
//   −Σ_k ((1 − ε) t_k + ε/K) log p_k = cross-entropy + ε d        d = Σ_k (t_k − 1/K) log p_k
//
// The weights t_k − 1/K add up to 0, so with ∂log p_k/∂z_j = δ_kj − p_j:
//
//   ∂d/∂z_j = Σ_k (t_k − 1/K) (δ_kj − p_j) = t_j − 1/K
//
// That does not depend on z. It is a steady pull on the true class's logit towards the others,
// which stops the gap between them from growing for ever.
#include "losses/loss.h"

namespace unseen {
namespace {

struct LabelSmoothing : Loss {
  double epsilon;

  explicit LabelSmoothing(Options& options)
      : epsilon(options.number("ls-smoothing", 0.1,
                               "share of a label that is spread over all classes", kZeroToOne)) {}

  void adjust(Recipe& recipe) const override { recipe.readings.emplace_back("ls-smoothing"); }

  double weight() const override { return epsilon; }
  Tensor term(const Pass& pass) const override {
    const Tensor z = pass.labelled_logits(), t = pass.targets();
    const int64_t N = z.size(0), K = z.size(1);
    const Tensor d = row_sum((t - 1.0 / K) * log_softmax(z));
    return with_gradient(mean(d), z, (t - 1.0 / K) / N);
  }
};

const RegisterLoss<LabelSmoothing> registered{"ls", "label smoothing"};

}  // namespace
}  // namespace unseen

// Mixup (Zhang et al., 2018).
//
// Each step draws one λ from Beta(a, a) and pairs every labelled image x with another, x′, from the
// same batch. The network sees λ x + (1 − λ) x′. With p = softmax(z), each of the N rows has the
// loss
//
//   −λ log p_y − (1 − λ) log p_y′ = −Σ_k t_k log p_k        t = λ 1_y + (1 − λ) 1_y′
//
// So the two cross-entropies are one, against the labels mixed as the images were. The t_k add up
// to 1, and with ∂log p_k/∂z_j = δ_kj − p_j:
//
//   ∂L/∂z = (p − t) / N
//
// which is what `cross_entropy` states. The mixed labels go into the batch, so that a term added to
// this method, as in mixup+ls, sees them too.
#include "losses/loss.h"
#include "losses/parts/beta.h"

namespace unseen {
namespace {

struct Mixup : Loss {
  double a;

  explicit Mixup(Options& options)
      : a(options.number("mixup-alpha", 1, "the share of each image is Beta(alpha, alpha)",
                         kPositive)) {}

  void shape(Batch& batch, const Context& context) const override {
    Random random = context.random.fork("mixup");
    const Tensor lambda = draw_beta(random, a, a);
    const Tensor partner = random.permutation(batch.labels.size(0));
    const auto mix = [&](const Tensor& x) {
      return lambda * x + (1 - lambda) * take_rows(x, partner);
    };

    batch.images = concat({mix(batch.labelled(batch.images)), batch.outliers(batch.images)});
    batch.targets = mix(one_hot(batch.labels, context.network.problem().class_count()));
  }

  Tensor operator()(const Pass& pass) const override { return pass.cross_entropy(); }
  std::string why_not_a_term() const override { return "it mixes the images and their labels"; }
};

const RegisterLoss<Mixup> registered{"mixup", "Mixup: pairs of images and labels, blended"};

}  // namespace
}  // namespace unseen

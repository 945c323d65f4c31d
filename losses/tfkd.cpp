// Teacher-free knowledge distillation (Yuan et al., 2020), self-taught: the teacher is the baseline
// of the same architecture, frozen. With q = softmax(z_teacher / T) and p = softmax(z / T):
//
//   L = (1 − a) cross-entropy + a c T² Σ_k q_k (log q_k − log p_k)
//
// Softening by T shrinks the gradient by about T², which the factor undoes. The authors' program
// averages over the classes where we sum, so its multipliers on CIFAR-100 are 100 c.
#include "losses/loss.h"

namespace unseen {
namespace {

// The authors tuned this network apart. All the others take their values for ResNet18.
bool is_mobilenet(const Options& options) {
  return options.is_given("model") && options.given().at("model") == Words{"mobilenetv2"};
}

struct SelfDistillation : Loss {
  double a, T, c;
  const Network* teacher = nullptr;

  explicit SelfDistillation(Options& options)
      : a(options.number("tfkd-share", 0.95, "the teacher's share of the loss", kZeroToOne)),
        T(options.number("tfkd-temperature", is_mobilenet(options) ? 20 : 6,
                         "softens both networks", kPositive)),
        c(options.number("tfkd-scale", is_mobilenet(options) ? 0.01 : 0.5, "of their divergence",
                         kNotNegative)) {}

  void adjust(Recipe& recipe) const override {
    recipe.needs_baseline = true;
    recipe.readings.emplace_back("tfkd-settings");
  }

  void build(const Scope& /*scope*/, const Session& session) override {
    teacher = session.baseline;
  }

  double weight() const override { return a; }
  Tensor term(const Pass& pass) const override {
    const Tensor taught =
        (*teacher)(pass.batch.labelled(pass.batch.images), Mode::evaluation()).logits;
    const Tensor log_q = log_softmax(stop_gradient(taught) / T);
    const Tensor log_p = log_softmax(pass.labelled_logits() / T);
    return c * T * T * mean(row_sum(exp(log_q) * (log_q - log_p))) - pass.cross_entropy();
  }
};

const RegisterLoss<SelfDistillation> registered{"tfkd",
                                                "distillation from the network's own baseline"};

}  // namespace
}  // namespace unseen

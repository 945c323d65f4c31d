// Domain-adversarial training (Ganin et al., 2016), with the outliers as the target domain.
//
// A small head learns to tell the two domains apart by their features:
//
//   L = cross-entropy + the head's cross-entropy on each domain
//
// On its way back to the network the head's gradient is multiplied by −λ, so the features learn to
// defeat the head. λ = 2 / (1 + exp(−10 t)) − 1 rises with the share t of the run that is done.
//
// This makes outliers look like ID images, so it is expected to detect them worse than the
// baseline.
#include "losses/loss.h"

namespace unseen {
namespace {

// The value of h, since the bracket is zero. Only the bracket has a gradient.
Tensor reverse_gradient(const Tensor& h, const Tensor& lambda) {
  const Tensor fixed = stop_gradient(h);
  return fixed - lambda * (h - fixed);
}

struct DomainAdversarial : Loss {
  double head_weight, steepness;
  int64_t hidden;
  Head domain;

  explicit DomainAdversarial(Options& options)
      : head_weight(options.number("dann-weight", 1, "of the domain head's loss", kNotNegative)),
        steepness(options.number("dann-steepness", 10, "how fast the reversed gradient sets in",
                                 kNotNegative)),
        hidden(options.integer("dann-hidden", 100, "width of the domain head", {1, 1e5})) {}

  void adjust(Recipe& recipe) const override {
    recipe.uses_outliers = true;
    recipe.outliers_per_labelled = 1;
    recipe.readings.emplace_back("target-batch");
  }

  void build(const Scope& scope, const Session& session) override {
    domain = [first = Linear(scope / "domain" / 0, session.network.width(), hidden),
              norm = BatchNorm(scope / "domain" / 1, hidden),
              last = Linear(scope / "domain" / 3, hidden, 2)](const Tensor& h, const Mode& mode) {
      return last(relu(norm(first(h), mode)));
    };
  }

  double weight() const override { return head_weight; }
  Tensor term(const Pass& pass) const override {
    const Tensor lambda = 2 * sigmoid(steepness * pass.context.progress) - 1;
    const Tensor z = domain(reverse_gradient(pass.outputs.feature, lambda), pass.mode);
    return cross_entropy(pass.batch.labelled(z), 0) + cross_entropy(pass.batch.outliers(z), 1);
  }
};

const RegisterLoss<DomainAdversarial> registered{
    "dann", "domain-adversarial training against the outliers"};

}  // namespace
}  // namespace unseen

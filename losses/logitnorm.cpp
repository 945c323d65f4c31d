// Logit normalisation (Wei et al., 2022).
//
// Cross-entropy can always be lowered by making right logits longer, so a network grows sure of
// everything. Here the loss sees only their direction:
//
//   L = cross-entropy of z / (τ |z|)
//
// The score is taken from z itself.
#include "losses/loss.h"

namespace unseen {
namespace {

struct LogitNorm : Loss {
  double tau;

  explicit LogitNorm(Options& options)
      : tau(options.number("logitnorm-tau", 0.04, "the logits are scaled to length 1 / tau",
                           kPositive)) {}

  void adjust(Recipe& recipe) const override {
    recipe.follow_openood();
    recipe.readings.emplace_back("openood-recipe");
  }

  Tensor operator()(const Pass& pass) const override {
    return cross_entropy(unit(pass.labelled_logits()) / tau, pass.targets());
  }
  std::string why_not_a_term() const override {
    return "it changes the logits of the cross-entropy";
  }
};

const RegisterLoss<LogitNorm> registered{"logitnorm", "cross-entropy on logits of one length"};

}  // namespace
}  // namespace unseen

// T2FNorm (Regmi et al., 2023): the feature is normalised in training, and not when scoring.
//
//   in training  z = W unit(h) / τ + b        afterwards  z = W h / τ + b
//
// An outlier's feature comes out short, and so its logits come out flat. When training ends, 1/τ
// goes into W. What is saved is then an ordinary network, on which every detector works.
#include "losses/loss.h"

namespace unseen {
namespace {

struct FeatureNorm : Loss {
  double tau;

  explicit FeatureNorm(Options& options)
      : tau(options.number("t2fnorm-tau", 0.1, "the feature is scaled to length 1 / tau",
                           kPositive)) {}

  void adjust(Recipe& recipe) const override {
    recipe.follow_openood();
    recipe.readings.emplace_back("openood-recipe");
  }

  Tensor operator()(const Pass& pass) const override {
    const Tensor h = pass.batch.labelled(pass.outputs.feature);
    return cross_entropy(pass.context.network.head(unit(h) / tau, pass.mode), pass.targets());
  }
  std::string why_not_a_term() const override {
    return "it changes the logits of the cross-entropy";
  }

  void finish(const Session& session) override {
    const Variable& W = session.network.classifier()->weight;
    W.assign(W / tau);
  }
};

const RegisterLoss<FeatureNorm> registered{"t2fnorm", "cross-entropy on a feature of one length"};

}  // namespace
}  // namespace unseen

// Virtual outlier synthesis (Du et al., 2022).
//
// Each step fits a Gaussian to each class's latest features, and takes a very unlikely point of it
// as an outlier. A small head learns to tell those from real features by their weighted energy:
//
//   E(z) = log Σ_k relu(w_k) exp z_k,      L = cross-entropy + 0.1 · the head's cross-entropy
#include "losses/parts/class_gaussians.h"

namespace unseen {
namespace {

struct VirtualOutliers : Loss {
  double outlier_weight;
  int64_t draws;
  Synthesis synthesis;

  std::optional<ClassGaussians> gaussians;
  std::optional<Step> refit;
  Variable class_weights;
  std::optional<Linear> head;

  explicit VirtualOutliers(Options& options)
      : outlier_weight(
            options.number("outlier-weight", 0.1, "of the energy head's loss", kNotNegative)),
        draws(options.integer("draws", 10000, "an outlier is the least likely of this many",
                              {1, 1e9})),
        synthesis(options) {}

  void adjust(Recipe& recipe) const override {
    recipe.follow_openood();
    recipe.score = "energy";
    recipe.is_from_oer_poster = true;
    recipe.readings.emplace_back("vos-recipe");
  }

  void build(const Scope& scope, const Session& session) override {
    const int64_t classes = session.network.problem().class_count();
    synthesis.build(scope, session);
    gaussians.emplace(scope / "gaussians", classes, session.network.width(), draws);
    refit.emplace([&] { gaussians->fit(synthesis.queues()); });
    class_weights = scope.parameter("class_weights", {classes}, uniform_init(0, 1));
    head.emplace(scope / "head", 1, 2);
  }

  // Once an epoch, so that rounding errors cannot build up.
  void before_step(const Session& session) override {
    if (session.step % session.steps_per_epoch == 0 && session.epoch() >= synthesis.first_epoch())
      (*refit)();
  }
  bool changes_at(int64_t epoch) const override { return epoch == synthesis.first_epoch(); }

  // Of each row: 1 is real, and 0 an outlier.
  Tensor surprise(const Tensor& z, int answer) const {
    const Tensor energy = logsumexp(z + log(relu(class_weights)));
    return -slice(log_softmax((*head)(energy)), 1, answer, answer + 1);
  }

  Tensor term(const Pass& pass) const override {
    const ClassQueues& queues = synthesis.queues();
    const bool has_started = pass.context.epoch >= synthesis.first_epoch();
    if (pass.mode.updates_statistics) {
      const Tensor h = stop_gradient(pass.batch.labelled(pass.outputs.feature));
      const ClassQueues::Exchange exchange = queues.push(h, pass.labels());
      if (has_started) gaussians->follow(queues, exchange, h, pass.labels());
    }
    if (!has_started) return 0.0;

    const Tensor outliers =
        stop_gradient(gaussians->least_likely(queues, pass.context.random.fork("vos")));
    return mean_with_outliers(surprise(pass.labelled_logits(), 1),
                              surprise(pass.context.network.head(outliers, pass.mode), 0),
                              synthesis.gives_outliers(pass.context));
  }
  double weight() const override { return outlier_weight; }
};

const RegisterLoss<VirtualOutliers> registered{"vos",
                                               "virtual outliers from a Gaussian for each class"};

}  // namespace
}  // namespace unseen

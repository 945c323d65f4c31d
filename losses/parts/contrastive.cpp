#include "losses/parts/contrastive.h"

#include <algorithm>
#include <cmath>

#include "losses/parts/linear_probe.h"

namespace unseen {

Crowding::Crowding(const Tensor& s) {
  const Tensor others = where(eye(s.size(0)), -HUGE_VAL, s);
  log_sum = logsumexp(others);
  pairs = exp(others - log_sum) + exp(others - transpose(log_sum));
}

ContrastiveLoss::ContrastiveLoss(Options& options)
    : tau(options.number("tau", 0.1, "temperature", kPositive)),
      embedding_width(options.integer("embedding", 128, "width of the projection", {1, 1e5})),
      probe_share_(options.number("probe", 0.2, "epochs of the linear probe, for each of training",
                                  {.low = 0, .high = 1000, .excludes_low = true})) {}

void ContrastiveLoss::adjust(Recipe& recipe) const {
  recipe.epochs = 500;
  recipe.batch = 512;
  recipe.optimiser.nesterov = true;
  recipe.optimiser.weight_decay = 1e-4;
  recipe.schedule = {.rate = 0.5, .kind = "cosine-by-epoch", .final_rate = 5e-4, .warm_up = 0.02};
  recipe.initialisation = "he";
  recipe.cifar_normalisation = {{0.491, 0.482, 0.447}, {0.247, 0.244, 0.262}};
  recipe.trains_last_layer = false;
  recipe.augmentation = "crop-colour";
  recipe.views = 2;
  recipe.score = "knn";
  recipe.is_from_oer_poster = true;
  recipe.readings.emplace_back("contrastive-recipe");
}

void ContrastiveLoss::build(const Scope& scope, const Session& session) {
  const int64_t width = session.network.width();
  projection_.emplace(scope / "projection", width, width, embedding_width);
}

Descent ContrastiveLoss::descend(const Batch& batch, const Context& context) const {
  Descent descent = Loss::descend(batch, context);
  descent.logits = {};  // the last layer is untrained, and its confidence means nothing
  return descent;
}

void ContrastiveLoss::finish(const Session& session) {
  if (session.recipe.trains_last_layer) return;  // this loss is a term beside another
  fit_linear_probe(session, static_cast<int64_t>(std::ceil(probe_share_ * session.recipe.epochs)));
}

// CIDER takes the 100th neighbour on CIFAR-10, and otherwise the 300th: three fifths of a class of
// CIFAR-100, which is the most that we take of a smaller class.
Options::Given ContrastiveLoss::score_settings(const Problem& problem) const {
  const int64_t usual = problem.class_count() <= 10 ? 100 : 300;
  const int64_t most = 3 * problem.training_count() / (5 * problem.class_count());
  return {{"knn-k", {std::to_string(std::clamp<int64_t>(most, 1, usual))}}};
}

}  // namespace unseen

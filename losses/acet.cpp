// Adversarial Confidence Enhanced Training (Hein, Andriushchenko and Bitterwolf, 2019).
//
// The network should be unsure not just of an outlier, but of the worst image near it. With
// c(x) = log max_k p_k(x):
//
//   L = cross-entropy + (λ/N) Σ over outliers of (max of c within `radius` of each pixel)
//
// N counts the labelled images, so an outlier weighs as much as one of them, as in its authors'
// batches of 128 and 128. A mean over a few natural outliers would weigh as much as all N. Since
// −log p_y + c ≥ 0, a network that cannot yet tell the two apart would then settle on p = 1/K.
//
// Projected sign ascent finds that image, which then joins the batch as a constant. The ascent is
// unrolled into the training step, so the host never waits for it.
#include <cmath>

#include "losses/loss.h"

namespace unseen {
namespace {

Tensor log_confidence(const Tensor& z) { return row_max(log_softmax(z)); }

struct AdversarialConfidence : Loss {
  double lambda, radius, stride;
  int64_t steps;

  explicit AdversarialConfidence(Options& options)
      : lambda(options.number("acet-weight", 1, "of the outliers' confidence", kNotNegative)),
        radius(options.number("acet-radius", 0.3, "how far a pixel, from 0 to 1, may move",
                              kZeroToOne)),
        stride(options.number("acet-stride", 0.0075, "how far it moves in a step", kZeroToOne)),
        steps(options.integer("acet-steps", 40, "of the ascent", {0, 1000})) {}

  void adjust(Recipe& recipe) const override {
    recipe.uses_outliers = true;
    recipe.readings.emplace_back("acet-seeds");
  }

  // Running statistics keep the images apart, and leave no trace of the search in the network.
  Tensor most_confident_near(const Tensor& seeds, const Network& network, Random random) const {
    const Shape each{seeds.size(0), 1, 1, 1};
    const auto project = [&](const Tensor& x) {
      return stop_gradient(clamp(clamp(x, seeds - radius, seeds + radius), 0, 1));
    };
    const Tensor reach = random.uniform(each);
    Tensor x = project(seeds + reach * random.uniform(seeds.shape(), -radius, radius));
    Tensor best = x, highest = -HUGE_VAL;
    for (int64_t step = 0; step <= steps; ++step) {
      const Tensor c = reshape(log_confidence(network(x, Mode::evaluation()).logits), each);
      best = stop_gradient(where(c > highest, x, best));
      highest = stop_gradient(maximum(c, highest));
      x = project(x + stride * sign(gradient(sum(c), x)));
    }
    return best;
  }

  void shape(Batch& batch, const Context& context) const override {
    const Tensor seeds = batch.outliers(batch.images);
    if (seeds.count() == 0) return;
    batch.images =
        concat({batch.labelled(batch.images),
                most_confident_near(seeds, context.network, context.random.fork("acet"))});
  }

  double weight() const override { return lambda; }
  Tensor term(const Pass& pass) const override {
    if (!pass.has_outliers()) return 0.0;
    return sum(log_confidence(pass.outlier_logits())) / pass.labels().size(0);
  }
};

const RegisterLoss<AdversarialConfidence> registered{
    "acet", "low confidence on the worst image near each outlier"};

}  // namespace
}  // namespace unseen

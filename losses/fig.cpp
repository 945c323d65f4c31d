// FIG (Zhao, Cao and Lin): fine-tuning on outliers from a generator that the network itself
// implies.
//
// With t = z / 5, the network gives a normalised image x the energy E = Σ_k t_k (1 − exp t_k).
// Langevin dynamics take x from noise towards low energy:
//
//   x ← clip(x − (η/2) sign(∂E/∂x) + η · Normal(0, 1), −1, 1)
//
// until the network is confident of it, though it shows nothing. Such images join the batch, and
//
//   L = cross-entropy − λ · mean over them of the entropy of softmax(z)
//
// A step takes only about one, and a pass over one image would leave the device idle. So the images
// for many steps are made together, each stopping by itself.
#include <algorithm>
#include <cmath>

#include "losses/loss.h"

namespace unseen {
namespace {

constexpr double kTemperature = 5;
// The host asks whether all have stopped only this often, since asking means waiting.
constexpr int64_t kIterationsPerLook = 25;

struct ImplicitGenerator : Loss {
  double lambda, eta, confidence;
  int64_t iterations, stock;

  int64_t per_step = 0;
  Variable x;  // the images in stock: [steps, per_step, size, size, 3]
  Variable step, iteration, have_all_stopped;
  std::optional<Step> start, iterate;

  explicit ImplicitGenerator(Options& options)
      : lambda(options.number("fig-weight", 1, "of the generated images' entropy", kNotNegative)),
        eta(options.number("fig-eta", 0.1, "the generator's first step size", kPositive)),
        confidence(options.number("fig-confidence", 0.9, "an image is done above this probability",
                                  kZeroToOne)),
        iterations(options.integer(
            "fig-iterations", 0,
            "the most for an image; 0 for 1000, or fewer on a set smaller than CIFAR", {0, 1e5})),
        stock(options.integer("fig-stock", 50, "steps whose images are made together", {1, 1e4})) {}

  // The authors' 1000 steps, as 5 for each of the baseline's 200 epochs.
  void adjust(Recipe& recipe) const override {
    recipe.fine_tune(1e-4);
    recipe.schedule.kind = "constant";
    recipe.steps_per_epoch = 5;
    recipe.readings.emplace_back("fig-stock");
  }

  int64_t most_iterations(const Session& session) const {
    return iterations > 0 ? iterations
                          : std::clamp<int64_t>(session.training_set.count / 50, 10, 1000);
  }

  void build(const Scope& scope, const Session& session) override {
    per_step = std::max<int64_t>(session.recipe.batch / 100, 1);
    const int64_t size = session.training_set.size;
    x = scope.state("images", {std::min(stock, session.total_steps()), per_step, size, size, 3});
    step = scope.state("step", {}, DType::i32);
    iteration = Variable::zeros({}, DType::i32);
    have_all_stopped = Variable::zeros({});
    iterate.emplace([&] { record_iteration(session); }, session.options);
    start.emplace([&] {
      x.assign(Random(session.seed, "fig start", step).uniform(x.shape(), -1, 1));
      iteration.assign(0);
    });
  }

  // An image that has stopped stays as it is, and so stays stopped.
  void record_iteration(const Session& session) const {
    const Network& network = session.network;
    const int64_t most = most_iterations(session), size = session.training_set.size;
    const Tensor images = reshape(x, {-1, size, size, 3});
    const Tensor z = network(network.to_pixels(images), Mode::evaluation()).logits;
    const Tensor has_stopped = exp(row_max(log_softmax(z))) > confidence;

    const Tensor t = z / kTemperature;
    const Tensor uphill = sign(gradient(sum(t * (1 - exp(t))), images));
    const Tensor noise =
        Random(session.seed, "fig noise", floor_divide(step, stock) * most + iteration)
            .normal(images.shape());
    const Tensor eta_now = eta * exp(std::log(0.9) * floor_divide(10 * iteration, most));
    const Tensor moved = clamp(images + eta_now * (noise - uphill / 2), -1, 1);

    x.assign(reshape(where(reshape(has_stopped, {-1, 1, 1, 1}), images, moved), x.shape()));
    have_all_stopped.assign(min(has_stopped, {0, 1}));
    iteration.assign(iteration + 1);
  }

  void before_step(const Session& session) override {
    if (session.step % stock != 0) return;
    (*start)();
    for (int64_t done = 1; done <= most_iterations(session); ++done) {
      (*iterate)();
      if (done % kIterationsPerLook == 0 && have_all_stopped.value().item() > 0) break;
    }
  }

  void shape(Batch& batch, const Context& context) const override {
    batch.images = concat({batch.images, context.network.to_pixels(take_rows(x, step % stock))});
    step.assign(step + 1);
  }

  double weight() const override { return lambda; }
  Tensor term(const Pass& pass) const override {
    const Tensor log_p = log_softmax(rows_from(pass.logits(), pass.logits().size(0) - per_step));
    return mean(row_sum(exp(log_p) * log_p));
  }
};

const RegisterLoss<ImplicitGenerator> registered{
    "fig", "fine-tuning on outliers that the network itself implies"};

}  // namespace
}  // namespace unseen

// Generalized ODIN (Hsu et al., 2020), with its cosine head. It sees no outliers.
//
// The logits are a quotient. The divisor takes over how sure the network is of the image as a
// whole, which leaves the dividend to say how like each class it is:
//
//   z_k = c_k / g        c_k = unit(w_k)·unit(h)        g = sigmoid(BN(v·h + a))
//
// The score is S = max_k c_k, taken after each pixel has moved by e in the direction that raises
// it. When training ends, e is chosen as the one that raises S the most on training images.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/rows.h"
#include "losses/loss.h"
#include "models/image_pass.h"

namespace unseen {
namespace {

constexpr int64_t kTuningImages = 1000;

// At random, since a set may be sorted by class.
ImageSet tuning_images(const Session& session) {
  std::vector<int32_t> order =
      HostRandom(session.seed, "godin").permutation(session.training_set.count);
  order.resize(std::min(kTuningImages, session.training_set.count));
  return rows_of(session.training_set, std::vector<int64_t>(order.begin(), order.end()));
}

struct GeneralizedOdin : Loss {
  std::vector<double> candidates;
  Variable w, e;

  explicit GeneralizedOdin(Options& options)
      : candidates(options.numbers("godin-shifts", {0, 0.0025, 0.005, 0.01, 0.02, 0.04, 0.08},
                                   "moves of a pixel, from 0 to 1, to choose among", kZeroToOne)) {
    require(!candidates.empty(), "--godin-shifts needs a value");
  }

  void adjust(Recipe& recipe) const override {
    recipe.score = "godin";
    recipe.readings.emplace_back("godin-shift");
  }

  Tensor cosines(const Tensor& h) const { return matmul(unit(h), transpose(unit(w))); }

  Head make_head(const Scope& scope, int64_t width, const Problem& problem) override {
    w = (scope / "cosine")
            .in({.decay = 0})
            .parameter("weight", {problem.class_count(), width},
                       normal_init(std::sqrt(2.0 / width)));
    e = scope.state("shift", {});
    return [this, divisor = Linear(scope / "divisor" / 0, width, 1),
            norm = BatchNorm(scope / "divisor" / 1, 1)](const Tensor& h, const Mode& mode) {
      return cosines(h) / sigmoid(norm(divisor(h), mode));
    };
  }

  Tensor operator()(const Pass& pass) const override { return pass.cross_entropy(); }
  std::string why_not_a_term() const override { return "it replaces the network's head"; }

  Tensor score_after(const Tensor& shift, const Network& network, const Tensor& pixels) const {
    const auto S = [&](const Tensor& x) {
      return row_max(cosines(network(x, Mode::evaluation()).feature));
    };
    return S(pixels + shift * sign(gradient(sum(S(pixels)), pixels)));
  }

  // The planner finds the candidates' gradients to be the same, and takes it once.
  void finish(const Session& session) override {
    const auto try_all = [&](const Tensor& pixels) {
      Tensors scores;
      scores.reserve(candidates.size());
      for (const double shift : candidates)
        scores.push_back(score_after(shift, session.network, pixels));
      return scores;
    };
    ImagePass pass(try_all, session.network.problem().normalisation, session.options);
    const std::vector<std::vector<float>> scores = pass(tuning_images(session));
    const auto total = [](const std::vector<float>& each) {
      return std::accumulate(each.begin(), each.end(), 0.0);
    };
    e.assign(candidates[std::ranges::max_element(scores, {}, total) - scores.begin()]);
  }

  Tensor own_score(const Network& network, const Tensor& pixels) const override {
    return score_after(e, network, pixels);
  }
};

const RegisterLoss<GeneralizedOdin> registered{
    "godin", "Generalized ODIN: cosines over a learnt temperature"};

}  // namespace
}  // namespace unseen

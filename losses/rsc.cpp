// Representation Self-Challenging (Huang et al., 2020), on channels.
//
// The network must classify without the features that it leans on most. In each row, the channels
// of h with the largest ∂z_y/∂h are set to zero. Only the rows whose p_y falls the most by that
// keep their mask, and L is the cross-entropy of the logits that result.
//
// Since z = W h + b, that derivative is row y of W, and needs no backward pass.
#include <cmath>

#include "losses/loss.h"

namespace unseen {
namespace {

// 1 for the entries that are among this share of the largest in their row.
Tensor is_among_largest(const Tensor& x, double share) {
  const int64_t count = std::llround(share * x.size(-1));
  return count > 0 ? x >= kth_largest(x, count) : Tensor::full(x.shape(), 0);
}

struct SelfChallenging : Loss {
  double channel_share, row_share;

  explicit SelfChallenging(Options& options)
      : channel_share(options.number("rsc-channels", 1.0 / 3, "share of a row's channels to mask",
                                     kFraction)),
        row_share(options.number("rsc-rows", 1.0 / 3, "share of the rows that keep their mask",
                                 kZeroToOne)) {}

  void adjust(Recipe& recipe) const override { recipe.readings.emplace_back("rsc-channels"); }

  Tensor operator()(const Pass& pass) const override {
    const Linear& classifier = *pass.context.network.classifier();
    const Tensor h = pass.batch.labelled(pass.outputs.feature);
    const auto p_y = [&](const Tensor& feature) {
      return pick(softmax(classifier(feature)), pass.labels());
    };

    const Tensor is_leant_on =
        take_rows(is_among_largest(classifier.weight, channel_share), pass.labels());
    const Tensor fall = stop_gradient(p_y(h) - p_y(where(is_leant_on, 0, h)));
    const Tensor is_challenged = transpose(is_among_largest(transpose(fall), row_share));
    return cross_entropy(classifier(where(is_leant_on * is_challenged, 0, h)), pass.targets());
  }
  std::string why_not_a_term() const override {
    return "it changes the logits of the cross-entropy";
  }
};

const RegisterLoss<SelfChallenging> registered{"rsc", "Representation Self-Challenging"};

}  // namespace
}  // namespace unseen

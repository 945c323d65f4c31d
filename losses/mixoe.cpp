// Mixture Outlier Exposure (Zhang et al., 2023), as OpenOOD runs it: fine-tuning from the baseline.
//
// Each outlier is mixed with a labelled image, of which a share λ remains. The confidence should
// fall with that share, so the target is mixed in the same way:
//
//   L = cross-entropy + β · cross-entropy of the mixed images against λ t + (1 − λ) / K
#include "losses/loss.h"
#include "losses/parts/beta.h"

namespace unseen {
namespace {

// The labelled row that each of `count` outliers is mixed with.
Tensor partners(const Tensor& rows, int64_t count) {
  return take_rows(rows, arange(count) % rows.size(0));
}

struct MixtureOutlierExposure : Loss {
  double beta, a, b;
  bool pastes;

  explicit MixtureOutlierExposure(Options& options)
      : beta(options.number("mixoe-weight", 1, "of the mixed images' cross-entropy", kNotNegative)),
        a(options.number("mixoe-alpha", 0.1, "the labelled image's share is Beta(alpha, beta)",
                         kPositive)),
        b(options.number("mixoe-beta", 1, "see --mixoe-alpha", kPositive)),
        pastes(options.choice("mixoe-mix", "cutmix", "paste a patch of the outlier, or blend",
                              {"cutmix", "mixup"}) == "cutmix") {}

  void adjust(Recipe& recipe) const override {
    recipe.follow_openood();
    recipe.fine_tune(0.001);
    recipe.epochs = 10;
    recipe.uses_outliers = true;
    recipe.outliers_per_labelled = 1;
    recipe.readings.insert(recipe.readings.end(), {"fine-tuning", "mixoe-one-pass"});
  }

  // The labelled image's share of each pixel, as [size, size, 1]. Its mean is λ, which for a patch
  // that crosses the border is more than was drawn. Both hooks get the same draw.
  Tensor shares(const Context& context) const {
    const int64_t size = context.network.problem().image_size;
    const Shape plane{size, size, 1};
    Random random = context.random.fork("mixoe");
    const Tensor drawn = draw_beta(random, a, b);
    if (!pastes) return broadcast_to(drawn, plane);

    // The draw is often so small that 1 − drawn rounds to 1, but the side is always below `size`.
    const Tensor half_side = floor(minimum(size * sqrt(1 - drawn), size - 1) / 2);
    const auto is_inside = [&](int axis) {
      const Tensor offset = coordinate(plane, axis) - random.integers({}, size);
      return (offset >= -half_side) * (offset < half_side);
    };
    const Tensor is_in_rows = is_inside(0);
    return 1 - is_in_rows * is_inside(1);
  }

  void shape(Batch& batch, const Context& context) const override {
    const Tensor x = batch.labelled(batch.images), outliers = batch.outliers(batch.images);
    const Tensor share = shares(context);
    batch.images = concat({x, share * partners(x, outliers.size(0)) + (1 - share) * outliers});
  }

  double weight() const override { return beta; }
  Tensor term(const Pass& pass) const override {
    const Tensor z = pass.outlier_logits(), lambda = mean(shares(pass.context));
    return cross_entropy(z,
                         lambda * partners(pass.targets(), z.size(0)) + (1 - lambda) / z.size(1));
  }
};

const RegisterLoss<MixtureOutlierExposure> registered{
    "mixoe", "Outlier Exposure on outliers mixed with labelled images"};

}  // namespace
}  // namespace unseen

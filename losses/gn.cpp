// Gaussian noise, added to every normalised training image. The labels stay as they are.
#include "losses/loss.h"

namespace unseen {
namespace {

struct GaussianNoise : Loss {
  double deviation;

  explicit GaussianNoise(Options& options)
      : deviation(options.number("gn-deviation", 0.1, "of the noise, in normalised units",
                                 kNotNegative)) {}

  void adjust(Recipe& recipe) const override { recipe.readings.emplace_back("gn-noise"); }

  // Outliers that an added term brings get it too, or its absence would give them away.
  void shape(Batch& batch, const Context& context) const override {
    const Tensor noise = deviation * context.random.fork("gn").normal(batch.images.shape());
    batch.images = context.network.to_pixels(context.network.normalise(batch.images) + noise);
  }

  Tensor operator()(const Pass& pass) const override { return pass.cross_entropy(); }
  std::string why_not_a_term() const override { return "it only changes the images"; }
};

const RegisterLoss<GaussianNoise> registered{"gn", "Gaussian noise on the training images"};

}  // namespace
}  // namespace unseen

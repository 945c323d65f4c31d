// A loss and a network of your own, outside Unseen's tree. The library brings `main`.
//
//   g++ plugin.cpp $(pkg-config --cflags --libs unseen) -o mine
//   ./mine train quiet patchnet cifar10 --quietness 0.01
#include "losses/loss.h"

namespace {
using namespace unseen;

// L = cross-entropy + λ · the mean square of the outliers' logits.
struct Quiet : Loss {
  double lambda;

  explicit Quiet(Options& options)
      : lambda(options.number("quietness", 0.05, "weight of the penalty", kNotNegative)) {}

  void adjust(Recipe& recipe) const override { recipe.uses_outliers = true; }
  double weight() const override { return lambda; }
  Tensor term(const Pass& pass) const override {
    return pass.has_outliers() ? mean(square(pass.outlier_logits())) : Tensor(0);
  }
};

// Overlapping patches, then one residual layer. Pooling and the classifier are added for it.
struct PatchNet : Backbone {
  ConvNorm embed, mix;

  PatchNet(const Scope& scope, const ModelSettings& /*settings*/)
      : embed(scope / "embed", 3, 64, {.kernel = 5, .stride = 4}), mix(scope / "mix", 64, 64) {}

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    const Tensor patches = relu(embed(images, mode));
    return {patches, relu(patches + mix(patches, mode))};
  }
};

const RegisterLoss<Quiet> loss{"quiet", "keeps the outliers' logits small"};
const RegisterModel<PatchNet> model{"patchnet"};

}  // namespace

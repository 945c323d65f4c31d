// Deep CORAL (Sun and Saenko, 2016), with the outliers as the target domain.
//
// It aligns the covariances C of the two domains' features, which are d wide:
//
//   L = cross-entropy + λ |C_ID − C_outliers|² / (4 d²)
//
// This makes outliers look like ID images, so it is expected to detect them worse than the
// baseline.
#include <algorithm>

#include "losses/loss.h"

namespace unseen {
namespace {

Tensor covariance(const Tensor& h) {
  const Tensor centred = h - mean(h, {0});
  return matmul(transpose(centred), centred) / std::max<int64_t>(h.size(0) - 1, 1);
}

struct DeepCoral : Loss {
  double lambda;

  explicit DeepCoral(Options& options)
      : lambda(options.number("dcoral-weight", 1, "of the distance between covariances",
                              kNotNegative)) {}

  void adjust(Recipe& recipe) const override {
    recipe.uses_outliers = true;
    recipe.outliers_per_labelled = 1;
    recipe.readings.insert(recipe.readings.end(), {"target-batch", "dcoral-scale"});
  }

  double weight() const override { return lambda; }
  Tensor term(const Pass& pass) const override {
    const Tensor& h = pass.outputs.feature;
    return mean(square(covariance(pass.batch.labelled(h)) - covariance(pass.batch.outliers(h)))) /
           4;
  }
};

const RegisterLoss<DeepCoral> registered{
    "dcoral", "Deep CORAL: features' covariance aligned with the outliers'"};

}  // namespace
}  // namespace unseen

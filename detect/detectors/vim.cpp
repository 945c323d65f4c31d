// Virtual-logit matching (Wang et al., 2022): E(z) − α |R (h − u)|.
//
// u = −W⁺ b is the feature whose logits are zero. R spans what the d principal axes of h − u leave
// over, and α brings that residual to the size of the largest logit on the training images.
#include <numeric>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

double total(const Scores& scores) { return std::accumulate(scores.begin(), scores.end(), 0.0); }

struct VirtualLogit : Detector {
  CountSetting wanted_dimension;
  Vector origin;
  Matrix residual_axes;
  double alpha = 0;

  explicit VirtualLogit(Options& options)
      : wanted_dimension(options, "vim-dimension", 256, "principal axes; at most D/2 by default") {}

  void fit(Reference& known) override {
    const auto& [weight, bias] = known.last_layer();
    const int64_t width = weight.columns;
    const int64_t d = wanted_dimension.within(width - 1, width / 2, "one below the feature width");
    origin = row_products(pseudo_inverse(weight), {1, weight.rows, bias}).values;
    for (double& value : origin) value = -value;

    Matrix moment = known.statistics().total;
    const Vector& mean = known.mean();
    for (int64_t i = 0; i < width; ++i)
      for (int64_t j = 0; j < width; ++j)
        moment(i, j) += (mean[i] - origin[i]) * (mean[j] - origin[j]);
    residual_axes = symmetric_eigenbasis(moment).vectors.slice(d, width - d);

    const double top_logits =
        total(score_rows(known.training(), [](Row, Row z) { return largest(z); }));
    alpha = ratio(top_logits, total(residuals(known.training())));
  }

  Scores residuals(const Features& set) const {
    return score_blocks(set, [&](Matrix h, const Matrix&) {
      const Matrix rest = row_products(subtract_from_rows(std::move(h), origin), residual_axes);
      return for_each_row(rest, [&](int64_t i) { return norm(rest.row(i)); });
    });
  }

  Scores score(const Features& set) const override {
    Scores scores = energies(to_double(set.logits));
    const Scores residual = residuals(set);
    for (size_t i = 0; i < scores.size(); ++i) scores[i] -= alpha * residual[i];
    return scores;
  }

  Fitted fitted() const override {
    return {{"dimension", residual_axes.columns - residual_axes.rows}, {"alpha", alpha}};
  }
};

const RegisterDetector<VirtualLogit> registered{
    "vim",
    {"energy, less the feature's distance from the principal subspace",
     {.training = true, .last_layer = true},
     {{"vim-dimension", {"256", "1000"}}}}};

}  // namespace
}  // namespace unseen

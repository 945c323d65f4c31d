// Gradient norm Aware Minimisation (Zhang et al., 2023), by its authors' finite differences.
//
// It seeks weights θ around which the gradient is small everywhere, and not just the loss. Two
// gradients a short way r apart differ by a Hessian product, which points to where the gradient is
// steeper. With ĝ = g / |g| over all the parameters together, on one batch:
//
//   g₀ = ∇L(θ)                      g₁ = ∇L(θ + r ĝ₀)
//   g₂ = ∇L(θ′)                     g₃ = ∇L(θ′ + r ĝ₂)        θ′ = θ + R unit(g₁ − g₀)
//
//   A = b₁ g₁ + (1 − b₁) g₃         B = g₀ + (1 − b₀) g₂
//
// The optimiser is given A, less γ times the part of B that is at right angles to A.
#include "losses/loss.h"
#include "losses/parts/by_class_count.h"

namespace unseen {
namespace {

// These treat one tensor for each parameter as one long vector. An undefined tensor takes no part.

Tensor dot(const Tensors& x, const Tensors& y) {
  Tensor total = 0.0;
  for (size_t i = 0; i < x.size(); ++i)
    if (x[i].defined()) total = total + sum(x[i] * y[i]);
  return total;
}

Tensor squared_length(const Tensors& x) { return maximum(dot(x, x), 1e-24); }

// a x + b y
Tensors combine(const Tensor& a, Tensors x, const Tensor& b, const Tensors& y) {
  for (size_t i = 0; i < x.size(); ++i)
    if (y[i].defined()) x[i] = a * x[i] + b * y[i];
  return x;
}

Tensors moved(const Tensors& from, double distance, const Tensors& towards) {
  return combine(1, from, distance / sqrt(squared_length(towards)), towards);
}

struct GradientNormAware : Loss {
  ByClassCount R, r, b0, b1, gamma;

  explicit GradientNormAware(Options& options)
      : R(options, "gam-radius", {0.2}, "R, of the neighbourhood", kNotNegative),
        r(options, "gam-probe", {0.03, 0.02}, "r, the finite difference", kNotNegative),
        b0(options, "gam-b0", {0.1, 0.5}, "b0, taken from the third gradient's weight", kZeroToOne),
        b1(options, "gam-b1", {0.1, 0.6}, "b1, the second gradient's weight against the fourth",
           kZeroToOne),
        gamma(options, "gam-gamma", {0.05, 0.03}, "weight of the correction", kNotNegative) {}

  void adjust(Recipe& recipe) const override { recipe.readings.emplace_back("gam-settings"); }

  Descent descend(const Batch& batch, const Context& context) const override {
    const int64_t K = context.network.problem().class_count();
    const auto set_weights = [&](const Tensors& values) {
      for (size_t i = 0; i < values.size(); ++i) context.parameters[i].assign(values[i]);
    };
    Mode mode = Mode::training(context.random);
    Descent descent = context.differentiate(batch, mode);
    mode.updates_statistics = false;
    const auto gradient_at = [&](const Tensors& values) {
      set_weights(values);
      return context.differentiate(batch, mode).gradients;
    };

    const Tensors theta(context.parameters.begin(), context.parameters.end());
    const Tensors g0 = descent.gradients;
    const Tensors g1 = gradient_at(moved(theta, r(K), g0));
    const Tensors steepest = moved(theta, R(K), combine(1, g1, -1, g0));
    const Tensors g2 = gradient_at(steepest);
    const Tensors g3 = gradient_at(moved(steepest, r(K), g2));
    set_weights(theta);

    const Tensors A = combine(b1(K), g1, 1 - b1(K), g3), B = combine(1, g0, 1 - b0(K), g2);
    descent.gradients = combine(1 + gamma(K) * dot(A, B) / squared_length(A), A, -gamma(K), B);
    return descent;
  }

  Tensor operator()(const Pass& pass) const override { return pass.cross_entropy(); }
  std::string why_not_a_term() const override { return "it changes how the gradient is taken"; }
};

const RegisterLoss<GradientNormAware> registered{
    "gam", "Gradient norm Aware Minimisation: four gradients a step"};

}  // namespace
}  // namespace unseen

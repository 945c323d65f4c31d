// Batch normalisation (Ioffe and Szegedy, 2015).
//
// Over the n values of one channel, with c = x − μ and r = 1/√(σ² + ε):
//
//   y = γ r c + β
//
// x reaches y directly, through μ, and through σ². With g = ∂L/∂y the three paths give
//
//   ∂L/∂β = Σ g        ∂L/∂γ = r Σ g c        ∂L/∂x = γ r (g − Σg / n − c r² Σ g c / n)
//
// So each direction is two passes over memory: one for a pair of sums and one to apply them. The
// activation and the residual sum around it fuse into those same passes.
#include "core/ops/internal.h"

namespace unseen {

BatchNormalised batch_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                           double epsilon) {
  const Shape channels{x.size(-1)};
  if (gamma.shape() != channels || beta.shape() != channels || x.count() == 0)
    fail("batch_norm: the shapes {} and {} do not have the same channels", to_string(x.shape()),
         to_string(gamma.shape() != channels ? gamma.shape() : beta.shape()));
  const Tensor rows = reshape(x, {-1, channels[0]});
  const int64_t n = rows.size(0);

  // σ² = E d² − (E d)² for d = x − any constant. Taking one of the values as that constant keeps
  // the two terms from cancelling when |μ| is far larger than σ.
  const Tensor pivot = reshape(first_rows(rows, 1), channels);
  const Tensor d = rows - pivot;
  const Tensor offset = mean(d, {0});
  const Tensor variance = maximum(mean(square(d), {0}) - square(offset), 0);
  const Tensor mu = pivot + offset;

  const Tensor r = 1 / sqrt(variance + epsilon);
  const Tensor scale = gamma * r, shift = beta - mu * scale;

  const auto to_beta = [=](const Tensor& g) { return sum_to(g, channels); };
  const auto to_gamma = [=](const Tensor& g) { return r * sum_to(g * (x - mu), channels); };
  // Gathered by channel, the gradient is scale · g + slope · x + level.
  const auto to_x = [=](const Tensor& g) {
    const Tensor slope = -scale * r * to_gamma(g) / n;
    const Tensor level = -scale * to_beta(g) / n - slope * mu;
    return multiply_add(scale, g, multiply_add(slope, x, level));
  };
  return {
      with_rules(multiply_add(scale, x, shift), {{x, to_x}, {gamma, to_gamma}, {beta, to_beta}}),
      stop_gradient(mu), stop_gradient(variance)};
}

}  // namespace unseen

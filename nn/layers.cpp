#include "nn/layers.h"

#include <algorithm>
#include <cmath>

namespace unseen {
namespace {

constexpr double kEpsilon = 1e-5, kRunningShare = 0.1;

Initialiser fan_in_init(int64_t fan_in) {
  const double bound = 1 / std::sqrt(fan_in);
  return uniform_init(-bound, bound);
}

}  // namespace

Linear::Linear(const Scope& scope, int64_t in, int64_t out)
    : weight(scope.parameter("weight", {out, in}, fan_in_init(in))),
      bias(scope.parameter("bias", {out}, fan_in_init(in))) {}

Conv::Conv(const Scope& scope, int64_t in, int64_t out, ConvShape shape)
    : options_{shape.stride, (shape.kernel - 1) / 2, shape.groups} {
  const Initialiser initialise = fan_in_init(shape.kernel * shape.kernel * in / shape.groups);
  weight =
      scope.parameter("weight", {out, shape.kernel, shape.kernel, in / shape.groups}, initialise);
  if (shape.bias) bias = scope.parameter("bias", {out}, initialise);
}

Tensor Conv::operator()(const Tensor& x) const {
  return bias.defined() ? without_bias(x) + bias : without_bias(x);
}

BatchNorm::BatchNorm(const Scope& scope, int64_t channels)
    : gamma_(scope.parameter("weight", {channels}, constant_init(1))),
      beta_(scope.parameter("bias", {channels}, constant_init(0))),
      running_mean_(scope.state("running_mean", {channels})),
      running_variance_(scope.state("running_var", {channels}, constant_init(1))),
      batches_(scope.state("num_batches_tracked", {}, DType::i32)) {}

Tensor BatchNorm::operator()(const Tensor& x, const Mode& mode, const Tensor& offset) const {
  if (!mode.uses_batch_statistics) {
    const Tensor scale = gamma_ / sqrt(running_variance_ + kEpsilon);
    return multiply_add(scale, x, beta_ - (running_mean_ - offset) * scale);
  }
  const auto [y, batch_mean, variance] = batch_norm(x, gamma_, beta_, kEpsilon);
  if (mode.updates_statistics) {
    const double n = static_cast<double>(x.count()) / x.size(-1);
    const auto blend = [](const Variable& running, const Tensor& now) {
      running.assign((1 - kRunningShare) * running + kRunningShare * now);
    };
    blend(running_mean_, batch_mean + offset);
    blend(running_variance_, variance * (n / std::max(n - 1, 1.0)));
    batches_.assign(batches_ + 1);
  }
  // The offset moves the batch's mean with it, so it cancels: its gradient is exactly zero.
  const auto nothing = [shape = offset.shape()](const Tensor&) { return Tensor::full(shape, 0); };
  return with_rules(y, {{y, [](const Tensor& g) { return g; }}, {offset, nothing}});
}

Tensor ConvNorm::operator()(const Tensor& x, const Mode& mode) const {
  return norm_(conv_.without_bias(x), mode, conv_.bias.defined() ? conv_.bias.value() : 0);
}

Tensor Dropout::operator()(const Tensor& x, const Mode& mode) const {
  if (!mode.dropout || rate_ == 0) return x;
  return x * (mode.dropout->fork(name_).bernoulli(x.shape(), 1 - rate_) / (1 - rate_));
}

}  // namespace unseen

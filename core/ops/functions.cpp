// Real functions of one element. A rule that needs the result computes it again: the planner finds
// the two to be the same value, and then decides whether keeping or redoing it is cheaper.
#include "core/ops/internal.h"

namespace unseen {
namespace {

template <class PullBack>
Tensor unary(Formula formula, const Tensor& x, PullBack pull_back) {
  return with_rules(internal::apply(formula, {to_real(x)}), {{x, pull_back}});
}

}  // namespace

Tensor exp(const Tensor& x) {
  return unary(Formula::exponential, x, [=](const Tensor& g) { return g * exp(x); });
}

Tensor log(const Tensor& x) {
  return unary(Formula::logarithm, x, [=](const Tensor& g) { return g / x; });
}

Tensor log1p(const Tensor& x) {
  return unary(Formula::logarithm_1p, x, [=](const Tensor& g) { return g / (1 + x); });
}

Tensor sqrt(const Tensor& x) {
  return unary(Formula::square_root, x, [=](const Tensor& g) { return g / (2 * sqrt(x)); });
}

Tensor square(const Tensor& x) {
  return with_rules(x * x, {{x, [=](const Tensor& g) { return 2 * g * x; }}});
}

Tensor sin(const Tensor& x) {
  return unary(Formula::sine, x, [=](const Tensor& g) { return g * cos(x); });
}

Tensor cos(const Tensor& x) {
  return unary(Formula::cosine, x, [=](const Tensor& g) { return -g * sin(x); });
}

Tensor abs(const Tensor& x) {
  return unary(Formula::absolute, x, [=](const Tensor& g) { return g * sign(x); });
}

Tensor sign(const Tensor& x) { return (x > 0) - (x < 0); }

Tensor floor(const Tensor& x) { return internal::apply(Formula::round_down, {to_real(x)}); }

// The rule tests x and not the result. After a batch norm, x comes from values that the norm's own
// gradient reads anyway, so the test costs no memory traffic.
Tensor relu(const Tensor& x) {
  return with_rules(maximum(0, x), {{x, [=](const Tensor& g) { return where(x, g, 0); }}});
}

// s' = s (1 - s)
Tensor sigmoid(const Tensor& x) {
  return with_rules(1 / (1 + exp(-x)), {{x, [=](const Tensor& g) {
                                           const Tensor s = sigmoid(x);
                                           return g * (s * (1 - s));
                                         }}});
}

// (x s)' = s + x s (1 - s)
Tensor swish(const Tensor& x) {
  return with_rules(x * sigmoid(x), {{x, [=](const Tensor& g) {
                                        const Tensor s = sigmoid(x);
                                        return g * (s * (1 + x * (1 - s)));
                                      }}});
}

// log(1 + e^x) = max(x, 0) + log(1 + e^-|x|), which cannot overflow.
Tensor softplus(const Tensor& x) {
  return with_rules(relu(x) + log1p(exp(-abs(x))),
                    {{x, [=](const Tensor& g) { return g * sigmoid(x); }}});
}

}  // namespace unseen

// Reverse-mode differentiation. It records more ops and computes nothing itself.
#pragma once

#include "core/tensor.h"

namespace unseen {

// ∂loss/∂source for each source: a parameter, an input or any tensor between. The loss is a single
// number. A source that it does not depend on gets an undefined tensor.
Tensors gradients_where_reached(const Tensor& loss, const Tensors& sources);

// The same, with zeros for those.
Tensors gradients(const Tensor& loss, const Tensors& sources);
Tensor gradient(const Tensor& loss, const Tensor& source);

// The single number `value`, whose gradient with respect to `source` is `stated`, as derived by
// hand. No gradient flows through the ops that computed `value`.
struct StatedGradient {
  Tensor source, gradient;
};
Tensor with_gradient(const Tensor& value, const Tensor& source, const Tensor& stated);
Tensor with_gradients(const Tensor& value, const std::vector<StatedGradient>& stated);

// While one is alive, with_gradient leaves the work to autograd, so that the two can be compared.
class IgnoreStatedGradients {
 public:
  IgnoreStatedGradients();
  IgnoreStatedGradients(const IgnoreStatedGradients&) = delete;
  IgnoreStatedGradients& operator=(const IgnoreStatedGradients&) = delete;
  ~IgnoreStatedGradients();
};

}  // namespace unseen

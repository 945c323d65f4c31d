// Ops along the last axis.
#include "core/ops/internal.h"

namespace unseen {

Tensor row_sum(const Tensor& x) { return sum(x, {-1}, Keep::yes); }
Tensor row_mean(const Tensor& x) { return mean(x, {-1}, Keep::yes); }
Tensor row_max(const Tensor& x) { return max(x, {-1}, Keep::yes); }

Tensor argmax(const Tensor& x) {
  const int64_t width = x.size(-1);
  return to_int(min(where(x == row_max(x), arange(width), width - 1), {-1}));
}

// Subtracting the row's largest entry changes nothing in exact arithmetic, and keeps exp finite.
Tensor logsumexp(const Tensor& x) {
  const Tensor largest = row_max(x);
  return with_rules(largest + log(row_sum(exp(x - largest))),
                    {{x, [=](const Tensor& g) { return g * softmax(x); }}});
}

// ∂log p_k/∂x_j = δ_kj − p_j
Tensor log_softmax(const Tensor& x) {
  const Tensor shifted = x - row_max(x);
  return with_rules(shifted - log(row_sum(exp(shifted))),
                    {{x, [=](const Tensor& g) { return g - softmax(x) * row_sum(g); }}});
}

Tensor softmax(const Tensor& x) { return exp(log_softmax(x)); }

// The floor is applied to |x|², so that a zero row has a finite gradient too.
Tensor unit(const Tensor& x) { return x / sqrt(maximum(row_sum(square(x)), 1e-24)); }

Tensor kth_smallest(const Tensor& x, int64_t k) {
  const int64_t width = x.size(-1);
  require(k >= 1 && k <= width, "kth_smallest: rows of the shape {} have no entry number {}",
          to_string(x.shape()), k);
  Shape shape = x.shape();
  shape.back() = 1;
  const op::Routine select{RoutineKind::kth_smallest,
                           static_cast<int>(x.count() / width),
                           {static_cast<int>(width), static_cast<int>(k)}};
  const Tensor found(make_node(select, {to_real(x).node()}, shape));
  return with_rules(
      found, {{x, [=](const Tensor& g) { return where(x == found, g / row_sum(x == found), 0); }}});
}

Tensor kth_largest(const Tensor& x, int64_t k) {
  require(k >= 1 && k <= x.size(-1), "kth_largest: rows of the shape {} have no entry number {}",
          to_string(x.shape()), k);
  return kth_smallest(x, x.size(-1) + 1 - k);
}

}  // namespace unseen

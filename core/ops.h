// Every op on tensors. Each is defined in core/ops/, with its gradient beside it.
#pragma once

#include "core/tensor.h"

namespace unseen {

// Elementwise. Shapes broadcast as in NumPy, and an integer that meets a real becomes real.

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);  // always real
Tensor operator-(const Tensor& x);
Tensor multiply_add(const Tensor& a, const Tensor& b, const Tensor& c);  // a b + c, as one step
// On a tie the gradient goes to `a`.
Tensor maximum(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high);

// For integers, with b > 0. They round down, as in Python.
Tensor floor_divide(const Tensor& a, const Tensor& b);
Tensor operator%(const Tensor& a, const Tensor& b);

// Comparisons give real 1s and 0s.
Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor operator>(const Tensor& a, const Tensor& b);
Tensor operator>=(const Tensor& a, const Tensor& b);
Tensor operator==(const Tensor& a, const Tensor& b);
Tensor operator!=(const Tensor& a, const Tensor& b);
Tensor is_finite(const Tensor& x);
// `a` where the test is positive, and `b` elsewhere.
Tensor where(const Tensor& test, const Tensor& a, const Tensor& b);

Tensor to_real(const Tensor& x);
Tensor to_int(const Tensor& x);  // towards zero

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor square(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor abs(const Tensor& x);
Tensor sign(const Tensor& x);
Tensor floor(const Tensor& x);

Tensor relu(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor swish(const Tensor& x);
Tensor softplus(const Tensor& x);  // log(1 + exp x)

// Views. They move no data unless a library call needs them in one piece.

Tensor reshape(const Tensor& x, Shape shape);  // one extent may be -1
Tensor unsqueeze(const Tensor& x, int axis);   // a new axis of extent 1
Tensor broadcast_to(const Tensor& x, const Shape& shape, const char* op = "broadcast_to");
Tensor permute(const Tensor& x, const std::vector<int>& axes);
Tensor transpose(const Tensor& x);  // swaps the last two axes
// Entries begin, begin + step, ... below end.
Tensor slice(const Tensor& x, int axis, int64_t begin, int64_t end, int64_t step = 1);
Tensor first_rows(const Tensor& x, int64_t count);
Tensor rows_from(const Tensor& x, int64_t first);

// Indexing. An index out of range gives 0.

Tensor arange(int64_t count);
// Each element's own index along the axis.
Tensor coordinate(const Shape& shape, int axis);
Tensor eye(int64_t size);
Tensor one_hot(const Tensor& labels, int64_t classes);
// x[indices[0], indices[1], ...]: one index for each axis, broadcast together. The gradient takes
// time in proportion to the source's size times the result's, so prefer the two ops below.
Tensor gather(const Tensor& x, const Tensors& indices);
Tensor take_rows(const Tensor& x, const Tensor& rows);  // x[rows]
Tensor pick(const Tensor& x, const Tensor& columns);    // x[i, columns[i]], as a column [rows, 1]
Tensor pad(const Tensor& x, int axis, int64_t before, int64_t after);  // with zeros
Tensor concat(const Tensors& parts, int axis = 0);

// Reductions. The axes that they run over are dropped, unless they are kept at extent 1.

using Axes = std::vector<int>;
enum class Keep { no, yes };

Tensor sum(const Tensor& x);
Tensor sum(const Tensor& x, const Axes& axes, Keep keep = Keep::no);
Tensor mean(const Tensor& x);
Tensor mean(const Tensor& x, const Axes& axes, Keep keep = Keep::no);
// Tied entries share the gradient.
Tensor max(const Tensor& x, const Axes& axes, Keep keep = Keep::no);
Tensor min(const Tensor& x, const Axes& axes, Keep keep = Keep::no);
// Undoes a broadcast from `shape`, by adding up the copies.
Tensor sum_to(const Tensor& x, const Shape& shape);

// Along the last axis, which stays at extent 1 so that the result broadcasts against x.

Tensor row_sum(const Tensor& x);
Tensor row_mean(const Tensor& x);
Tensor row_max(const Tensor& x);
Tensor logsumexp(const Tensor& x);
Tensor kth_smallest(const Tensor& x, int64_t k);  // k = 1 is the minimum
Tensor kth_largest(const Tensor& x, int64_t k);

Tensor argmax(const Tensor& x);  // the first of the largest; drops the last axis
Tensor log_softmax(const Tensor& x);
Tensor softmax(const Tensor& x);
Tensor unit(const Tensor& x);  // x / max(|x|, 1e-12), row by row

// [rows, depth] times [depth, columns], or a batch of such pairs. Always in fp32.
Tensor matmul(const Tensor& a, const Tensor& b);

// The upper triangular U with UᵀU = a, for a covariance or a batch of them. It has no gradient.
Tensor cholesky(const Tensor& a);

// The centres [classes, width] after each row of x in turn has drawn that of its label towards
// itself: c ← unit(momentum c + (1 − momentum) x_i).
Tensor follow_rows(const Tensor& centres, const Tensor& x, const Tensor& labels, double momentum);

// Images, as [N, H, W, C].

struct ConvolutionOptions {
  int64_t stride = 1, padding = 0, groups = 1;
};
// The weight is [filters, height, width, C / groups].
Tensor conv2d(const Tensor& x, const Tensor& weight, ConvolutionOptions options = {});

struct Window {
  int64_t size = 2, stride = size, padding = 0;
};
Tensor max_pool(const Tensor& x, Window window = {});
Tensor average_pool(const Tensor& x, Window window = {});  // padding counts as zeros

struct BatchNormalised {
  Tensor y;
  Tensor mean, variance;  // of each channel; biased, and without gradients
};
// Normalises each channel of the last axis by its statistics over all the others.
BatchNormalised batch_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                           double epsilon);

}  // namespace unseen

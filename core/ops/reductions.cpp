#include <algorithm>
#include <numeric>

#include "core/ops/internal.h"

namespace unseen {

op::Fold internal::fold_around(const Shape& shape, int first, int last) {
  const auto product = [&](int64_t from, int64_t to) {
    return element_count({shape.begin() + from, shape.begin() + to});
  };
  return {product(0, first), product(first, last), product(last, std::ssize(shape))};
}

namespace {

std::vector<bool> chosen_axes(const Tensor& x, const Axes& axes) {
  std::vector<bool> chosen(x.rank());
  for (const int axis : axes) chosen[x.axis_index(axis)] = true;
  return chosen;
}

Axes all_axes(const Tensor& x) {
  Axes axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// One primitive for each run of neighbouring axes, which stay at extent 1. No gradient.
Tensor reduce(Formula combine, const Tensor& x, const Axes& axes) {
  const std::vector<bool> chosen = chosen_axes(x, axes);
  NodePtr node = to_real(x).node();
  for (int last = x.rank(); last > 0; --last) {
    int first = last;
    while (first > 0 && (chosen[first - 1] || x.size(first - 1) == 1)) --first;
    Shape shape = node->shape;
    const op::Fold fold = internal::fold_around(shape, first, last);
    std::fill(shape.begin() + first, shape.begin() + last, 1);
    if (fold.reduced == 0) {
      require(combine == Formula::add, "max: the shape {} is empty", to_string(x.shape()));
      node = Tensor::full(shape, 0).node();
    } else if (fold.reduced > 1) {
      node = make_node(op::Reduce{combine, fold}, {node}, shape);
    }
    last = first;
  }
  return Tensor(node);
}

Tensor drop_unless(Keep keep, const Tensor& reduced, const Axes& axes) {
  if (keep == Keep::yes) return reduced;
  const std::vector<bool> chosen = chosen_axes(reduced, axes);
  Shape shape;
  for (int axis = 0; axis < reduced.rank(); ++axis)
    if (!chosen[axis]) shape.push_back(reduced.size(axis));
  return reshape(reduced, shape);
}

}  // namespace

Tensor sum(const Tensor& x, const Axes& axes, Keep keep) {
  const auto to_every_term = [from = x.shape()](const Tensor& g) { return broadcast_to(g, from); };
  return drop_unless(keep, with_rules(reduce(Formula::add, x, axes), {{x, to_every_term}}), axes);
}

Tensor max(const Tensor& x, const Axes& axes, Keep keep) {
  const Tensor largest = reduce(Formula::maximum, x, axes);
  const auto to_the_largest = [=](const Tensor& g) {
    const Tensor is_largest = x == largest;
    return where(is_largest, g / sum(is_largest, axes, Keep::yes), 0);
  };
  return drop_unless(keep, with_rules(largest, {{x, to_the_largest}}), axes);
}

Tensor min(const Tensor& x, const Axes& axes, Keep keep) { return -max(-x, axes, keep); }

Tensor mean(const Tensor& x, const Axes& axes, Keep keep) {
  const Tensor total = sum(x, axes, keep);
  return total / (x.count() / std::max<int64_t>(total.count(), 1));
}

Tensor sum(const Tensor& x) { return sum(x, all_axes(x)); }
Tensor mean(const Tensor& x) { return mean(x, all_axes(x)); }

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const int64_t added = x.rank() - std::ssize(shape);
  Axes copies;
  for (int axis = 0; axis < x.rank(); ++axis)
    if (axis < added || shape[axis - added] == 1) copies.push_back(axis);
  return reshape(sum(x, copies, Keep::yes), shape);
}

}  // namespace unseen

// Ops that read at computed places. All are one primitive, source[row][column] or else 0. Their
// gradients are sums and products rather than atomic adds, whose order would differ between runs.
#include <algorithm>

#include "core/ops/internal.h"

namespace unseen {
namespace {

using internal::iota;

// Reads x as a matrix of `rows` rows, without a gradient.
Tensor lookup(const Tensor& x, int64_t rows, const Tensor& row, const Tensor& column) {
  const Shape shape = internal::common_shape("gather", {row, column});
  const DType type = is_integer(x.type()) ? DType::i32 : DType::f32;
  if (x.count() == 0) return Tensor::full(shape, 0, type);
  return Tensor(
      make_node(op::Gather{rows, x.count() / rows},
                {x.node(), broadcast_to(row, shape).node(), broadcast_to(column, shape).node()},
                shape, type));
}

void require_indices(const char* op, const Tensor& indices) {
  require(is_integer(indices.type()), "{}: indices are integers; convert them with to_int", op);
}

// The position in row-major order of x[indices...], or -1 if one is out of range.
Tensor flat_index(const Shape& extents, std::span<const Tensor> indices, const Shape& shape) {
  Tensor flat = 0, inside = 1.0;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const Tensor index = broadcast_to(indices[axis], shape);
    flat = axis == 0 ? index : flat * extents[axis] + index;
    inside = inside * (index >= 0) * (index < extents[axis]);
  }
  return where(inside, flat, -1);
}

}  // namespace

Tensor arange(int64_t count) { return coordinate({count}, 0); }

Tensor coordinate(const Shape& shape, int axis) {
  Layout layout;
  for (const int64_t extent : shape) layout.axes.push_back({extent, 0});
  layout.axes[Tensor::full(shape, 0).axis_index(axis)].stride = 1;
  return iota(layout);
}

Tensor eye(int64_t size) { return one_hot(arange(size), size); }

Tensor one_hot(const Tensor& labels, int64_t classes) {
  return unsqueeze(labels, -1) == arange(classes);
}

Tensor gather(const Tensor& x, const Tensors& indices) {
  require(x.rank() > 0 && std::ssize(indices) == x.rank(), "gather: {} indices for the shape {}",
          indices.size(), to_string(x.shape()));
  for (const Tensor& index : indices) require_indices("gather", index);
  const Shape shape = internal::common_shape("gather", indices);
  const Tensor column =
      flat_index({x.shape().begin() + 1, x.shape().end()}, std::span(indices).subspan(1), shape);
  const auto add_to_sources = [=, from = x.shape()](const Tensor& g) {
    const Tensor source = reshape(flat_index(from, indices, shape), {-1});
    const Tensor hits = one_hot(source, element_count(from));
    return reshape(sum(where(hits, reshape(g, {-1, 1}), 0), {0}), from);
  };
  return with_rules(lookup(x, x.size(0), indices[0], column), {{x, add_to_sources}});
}

// x[rows] = one_hot(rows) x
Tensor take_rows(const Tensor& x, const Tensor& rows) {
  require_indices("take_rows", rows);
  const Shape row_shape(x.shape().begin() + x.axis_index(0) + 1, x.shape().end());
  const int64_t width = element_count(row_shape), count = rows.count();
  Shape shape = rows.shape();
  shape.insert(shape.end(), row_shape.begin(), row_shape.end());
  const Tensor taken = lookup(x, x.size(0), reshape(rows, {count, 1}), arange(width));
  const auto add_to_rows = [=, from = x.shape()](const Tensor& g) {
    const Tensor hits = one_hot(reshape(rows, {count}), from[0]);
    return reshape(matmul(transpose(hits), reshape(g, {count, width})), from);
  };
  return with_rules(reshape(taken, shape), {{x, add_to_rows}});
}

Tensor pick(const Tensor& x, const Tensor& columns) {
  require_indices("pick", columns);
  if (x.rank() != 2 || columns.shape() != Shape{x.size(0)})
    fail("pick: the shapes {} and {} are not a matrix and one index for each row",
         to_string(x.shape()), to_string(columns.shape()));
  const Tensor picked = lookup(x, x.size(0), arange(x.size(0)), columns);
  return with_rules(unsqueeze(picked, -1), {{x, [=, width = x.size(1)](const Tensor& g) {
                                               return where(one_hot(columns, width), g, 0);
                                             }}});
}

Tensor internal::spread(const Tensor& x, int axis, int64_t extent, int64_t begin, int64_t step) {
  const int at = x.axis_index(axis);
  const auto [outer, count, inner] = fold_around(x.shape(), at, at + 1);
  const auto index = [&, rows = outer, width = inner](int64_t offset, int64_t a, int64_t b,
                                                      int64_t c) {
    return iota({offset, {{rows, a}, {extent, b}, {width, c}}});
  };
  Tensor column = index(-begin * inner, 0, inner, 1);
  if (step > 1) {
    const Tensor place = index(-begin, 0, 1, 0);
    column = where(place % step == 0, floor_divide(place, step) * inner + index(0, 0, 0, 1), -1);
  }
  Shape shape = x.shape();
  shape[at] = extent;
  const int64_t end = std::min(extent, begin + count * step);
  return with_rules(reshape(lookup(x, outer, index(0, 1, 0, 0), column), shape),
                    {{x, [=](const Tensor& g) { return slice(g, axis, begin, end, step); }}});
}

Tensor pad(const Tensor& x, int axis, int64_t before, int64_t after) {
  require(before >= 0 && after >= 0, "pad: {} and {} cannot be negative", before, after);
  if (before + after == 0) return x;
  return internal::spread(x, axis, before + x.size(axis) + after, before, 1);
}

Tensor concat(const Tensors& parts, int axis) {
  require(!parts.empty(), "concat: there is nothing to join");
  const int at = parts[0].axis_index(axis);
  int64_t total = 0;
  for (const Tensor& part : parts) {
    Shape expected = parts[0].shape();
    if (part.rank() == parts[0].rank()) expected[at] = part.size(at);
    if (part.shape() != expected)
      fail("concat: the shapes {} and {} differ beside axis {}", to_string(parts[0].shape()),
           to_string(part.shape()), axis);
    total += part.size(at);
  }
  Tensor joined;
  int64_t before = 0;
  for (const Tensor& part : parts) {
    if (part.size(at) == 0) continue;
    const Tensor placed = pad(part, at, before, total - before - part.size(at));
    joined = joined.defined() ? joined + placed : placed;
    before += part.size(at);
  }
  return joined.defined() ? joined : parts[0];
}

}  // namespace unseen

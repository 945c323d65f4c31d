// Ops that only change which element is where. A view of a view is a single view of their source.
#include <algorithm>
#include <numeric>

#include "core/ops/internal.h"

namespace unseen {
namespace {

// How x lies in the node that it is a view of, or in itself.
Layout layout_of(const Tensor& x) {
  if (const auto* view = std::get_if<op::View>(&x.node()->operation)) return view->layout;
  if (const auto* iota = std::get_if<op::Iota>(&x.node()->operation)) return iota->layout;
  return Layout::contiguous(x.shape());
}

// x, with `layout` in place of layout_of(x).
Tensor rearranged(const Tensor& x, const Layout& layout) {
  const NodePtr& node = x.node();
  if (std::holds_alternative<op::Iota>(node->operation)) return internal::iota(layout);
  if (std::holds_alternative<op::Constant>(node->operation))
    return Tensor(make_node(node->operation, {}, layout.shape(), x.type()));
  const NodePtr& source =
      std::holds_alternative<op::View>(node->operation) ? node->inputs[0] : node;
  return Tensor(make_node(op::View{layout}, {source}, layout.shape(), x.type()));
}

// A new shape can split the axes of a collapsed layout, but none of its axes can span two.
Tensor reshaped(const Tensor& x, const Shape& shape) {
  if (x.count() == 0) return Tensor::full(shape, 0, x.type());
  Layout old = layout_of(x).collapsed(), layout{old.offset, {}};
  layout.axes.resize(shape.size());
  for (size_t i = shape.size(); i-- > 0;) {
    if (old.axes.back().extent == 1 && old.axes.size() > 1) old.axes.pop_back();
    Layout::Axis& rest = old.axes.back();
    if (rest.extent % shape[i] != 0)
      return Tensor(make_node(op::View{Layout::contiguous(shape)}, {x.node()}, shape, x.type()));
    layout.axes[i] = {shape[i], rest.stride};
    rest = {rest.extent / shape[i], rest.stride * shape[i]};
  }
  return rearranged(x, layout);
}

}  // namespace

Tensor internal::iota(const Layout& layout) {
  return Tensor(make_node(op::Iota{layout}, {}, layout.shape(), DType::i32));
}

Tensor reshape(const Tensor& x, Shape shape) {
  const Shape asked = shape;
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end() && element_count(shape) < 0) *open = x.count() / -element_count(shape);
  if (element_count(shape) != x.count() ||
      std::ranges::any_of(shape, [](int64_t n) { return n < 0; }))
    fail("reshape: {} does not fit {}", to_string(x.shape()), to_string(asked));
  if (shape == x.shape()) return x;
  return with_rules(reshaped(x, shape),
                    {{x, [from = x.shape()](const Tensor& g) { return reshape(g, from); }}});
}

Tensor unsqueeze(const Tensor& x, int axis) {
  if (axis < -x.rank() - 1 || axis > x.rank())
    fail("unsqueeze: the shape {} has no place {}", to_string(x.shape()), axis);
  Shape shape = x.shape();
  shape.insert(shape.begin() + (axis < 0 ? axis + x.rank() + 1 : axis), 1);
  return reshape(x, shape);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape, const char* op) {
  if (shape == x.shape()) return x;
  Layout layout = layout_of(x);
  if (layout.axes.size() < shape.size())
    layout.axes.insert(layout.axes.begin(), shape.size() - layout.axes.size(), {1, 0});
  for (size_t i = 0; i < shape.size(); ++i)
    if (layout.axes[i].extent == 1) layout.axes[i] = {shape[i], 0};
  if (layout.shape() != shape)
    fail("{}: the shape {} does not broadcast to {}", op, to_string(x.shape()), to_string(shape));
  return with_rules(rearranged(x, layout),
                    {{x, [from = x.shape()](const Tensor& g) { return sum_to(g, from); }}});
}

Tensor permute(const Tensor& x, const std::vector<int>& axes) {
  const Layout old = layout_of(x);
  Layout layout{old.offset, {}};
  std::vector<int> inverse(x.rank(), -1);
  for (const int axis : axes) {
    inverse[x.axis_index(axis)] = static_cast<int>(layout.axes.size());
    layout.axes.push_back(old.axes[x.axis_index(axis)]);
  }
  if (axes.size() != inverse.size() || std::ranges::count(inverse, -1) > 0)
    fail("permute: {} does not name each axis of {} once", to_string({axes.begin(), axes.end()}),
         to_string(x.shape()));
  return with_rules(rearranged(x, layout),
                    {{x, [=](const Tensor& g) { return permute(g, inverse); }}});
}

Tensor transpose(const Tensor& x) {
  std::vector<int> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[x.axis_index(-2)], axes[x.axis_index(-1)]);
  return permute(x, axes);
}

Tensor slice(const Tensor& x, int axis, int64_t begin, int64_t end, int64_t step) {
  const int64_t extent = x.size(axis);
  if (begin < 0 || begin > end || end > extent || step < 1)
    fail("slice: {} to {} by {} is not within axis {} of {}", begin, end, step, axis,
         to_string(x.shape()));
  if (end - begin == extent && step == 1) return x;
  Layout layout = layout_of(x);
  Layout::Axis& cut = layout.axes[x.axis_index(axis)];
  layout.offset += begin * cut.stride;
  cut = {divide_up(end - begin, step), cut.stride * step};
  return with_rules(
      rearranged(x, layout),
      {{x, [=](const Tensor& g) { return internal::spread(g, axis, extent, begin, step); }}});
}

Tensor first_rows(const Tensor& x, int64_t count) { return slice(x, 0, 0, count); }

Tensor rows_from(const Tensor& x, int64_t first) { return slice(x, 0, first, x.size(0)); }

}  // namespace unseen

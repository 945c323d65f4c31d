// Elementwise ops that work on both reals and integers.
#include <algorithm>
#include <cmath>

#include "core/ops/internal.h"

namespace unseen {

Shape internal::common_shape(const char* op, const Tensors& operands) {
  Shape shape;
  for (const Tensor& operand : operands) {
    const Shape before = shape;
    if (operand.rank() > std::ssize(shape))
      shape.insert(shape.begin(), operand.rank() - shape.size(), 1);
    for (int back = 1; back <= operand.rank(); ++back) {
      int64_t& extent = shape[shape.size() - back];
      if (extent == 1) extent = operand.size(-back);
      if (operand.size(-back) != 1 && operand.size(-back) != extent)
        fail("{}: the shapes {} and {} do not broadcast", op, to_string(before),
             to_string(operand.shape()));
    }
  }
  return shape;
}

Tensor internal::apply(Formula formula, const Tensors& operands) {
  const Shape shape = common_shape(name_of(formula), operands);
  std::vector<NodePtr> inputs;
  inputs.reserve(operands.size());
  for (const Tensor& operand : operands) inputs.push_back(broadcast_to(operand, shape).node());
  return Tensor(make_node(op::Apply{formula}, std::move(inputs), shape, result_type(formula)));
}

namespace {

using internal::apply;
using PullBack = std::function<Tensor(const Tensor&)>;

bool both_integer(const Tensor& a, const Tensor& b) {
  return is_integer(a.type()) && is_integer(b.type());
}

Tensor apply_either(Formula on_reals, Formula on_integers, const Tensor& a, const Tensor& b) {
  internal::common_shape(name_of(on_reals), {a, b});
  return both_integer(a, b) ? apply(on_integers, {a, b})
                            : apply(on_reals, {to_real(a), to_real(b)});
}

// An operand that was broadcast gets the sum over its copies.
GradientRule through_broadcast(const Tensor& operand, PullBack pull_back) {
  return {operand, [shape = operand.shape(), pull_back = std::move(pull_back)](const Tensor& g) {
            return sum_to(pull_back(g), shape);
          }};
}

Tensor binary(const Tensor& value, const Tensor& a, PullBack to_a, const Tensor& b, PullBack to_b) {
  return with_rules(value,
                    {through_broadcast(a, std::move(to_a)), through_broadcast(b, std::move(to_b))});
}

Tensor unchanged(const Tensor& g) { return g; }

// The gradient of a choice between a and b.
Tensor chosen(const Tensor& value, const Tensor& took_a, const Tensor& a, const Tensor& b) {
  return binary(
      value, a, [=](const Tensor& g) { return where(took_a, g, 0); },  //
      b, [=](const Tensor& g) { return where(took_a, 0, g); });
}

const op::Constant* as_constant(const Tensor& x) {
  return std::get_if<op::Constant>(&x.node()->operation);
}

}  // namespace

Tensor operator+(const Tensor& a, const Tensor& b) {
  return binary(apply_either(Formula::add, Formula::add_int, a, b), a, unchanged, b, unchanged);
}

Tensor operator-(const Tensor& a, const Tensor& b) {
  return binary(apply_either(Formula::subtract, Formula::subtract_int, a, b), a, unchanged, b,
                [](const Tensor& g) { return -g; });
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  return binary(
      apply_either(Formula::multiply, Formula::multiply_int, a, b),  //
      a, [=](const Tensor& g) { return g * b; },                     //
      b, [=](const Tensor& g) { return g * a; });
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  return binary(
      apply(Formula::divide, {to_real(a), to_real(b)}),  //
      a, [=](const Tensor& g) { return g / b; },         //
      b, [=](const Tensor& g) { return -(g * (a / b) / b); });
}

Tensor operator-(const Tensor& x) {
  if (is_integer(x.type())) return 0 - x;
  return with_rules(apply(Formula::negate, {x}), {{x, [](const Tensor& g) { return -g; }}});
}

Tensor multiply_add(const Tensor& a, const Tensor& b, const Tensor& c) {
  return with_rules(apply(Formula::multiply_add, {to_real(a), to_real(b), to_real(c)}),
                    {through_broadcast(a, [=](const Tensor& g) { return g * b; }),
                     through_broadcast(b, [=](const Tensor& g) { return g * a; }),
                     through_broadcast(c, unchanged)});
}

Tensor maximum(const Tensor& a, const Tensor& b) {
  const Tensor larger = apply_either(Formula::maximum, Formula::maximum_int, a, b);
  return chosen(larger, a >= b, a, b);
}

Tensor minimum(const Tensor& a, const Tensor& b) {
  const Tensor smaller = apply_either(Formula::minimum, Formula::minimum_int, a, b);
  return chosen(smaller, a <= b, a, b);
}

Tensor clamp(const Tensor& x, const Tensor& low, const Tensor& high) {
  return minimum(maximum(x, low), high);
}

Tensor where(const Tensor& test, const Tensor& a, const Tensor& b) {
  internal::common_shape("where", {test, a, b});
  if (both_integer(a, b)) return apply(Formula::select_int, {to_real(test), a, b});
  return chosen(apply(Formula::select, {to_real(test), to_real(a), to_real(b)}), test, a, b);
}

Tensor floor_divide(const Tensor& a, const Tensor& b) {
  require(both_integer(a, b), "floor_divide and % take integers: use floor(a / b) for reals");
  return apply(Formula::divide_int, {a, b});
}

Tensor operator%(const Tensor& a, const Tensor& b) { return a - floor_divide(a, b) * b; }

Tensor operator<(const Tensor& a, const Tensor& b) {
  return apply_either(Formula::less, Formula::less_int, a, b);
}

Tensor operator<=(const Tensor& a, const Tensor& b) {
  return apply_either(Formula::less_equal, Formula::less_equal_int, a, b);
}

Tensor operator==(const Tensor& a, const Tensor& b) {
  return apply_either(Formula::equal, Formula::equal_int, a, b);
}

Tensor operator>(const Tensor& a, const Tensor& b) { return b < a; }
Tensor operator>=(const Tensor& a, const Tensor& b) { return b <= a; }
Tensor operator!=(const Tensor& a, const Tensor& b) { return 1 - (a == b); }

Tensor is_finite(const Tensor& x) { return abs(x) < HUGE_VAL; }

Tensor to_real(const Tensor& x) {
  if (!is_integer(x.type())) return x;
  if (const op::Constant* constant = as_constant(x))
    return Tensor::full(x.shape(), constant->value());
  return apply(Formula::to_real, {x});
}

Tensor to_int(const Tensor& x) {
  if (x.type() == DType::i32) return x;
  return apply(x.type() == DType::u8 ? Formula::copy_int : Formula::to_int, {x});
}

}  // namespace unseen

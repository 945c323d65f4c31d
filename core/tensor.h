// A Tensor is a value that never changes. Ops on it only record what to compute: the work is done
// when a Step runs, or when its values are asked for.
#pragma once

#include <concepts>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <vector>

#include "core/shape.h"

namespace unseen {

struct Node;
struct History;

class Tensor {
 public:
  Tensor() = default;

  // A number is a tensor without axes, so `2 * x` and `x > 0` work.
  template <std::integral Number>
  Tensor(Number value) : Tensor(full({}, static_cast<double>(value), DType::i32)) {}
  template <std::floating_point Number>
  Tensor(Number value) : Tensor(full({}, value)) {}

  // Copies of host values, on the current device.
  Tensor(const Shape& shape, const std::vector<float>& values);
  static Tensor integers(const Shape& shape, const std::vector<int32_t>& values);
  static Tensor from_host(const Shape& shape, DType type, const void* values);
  static Tensor full(const Shape& shape, double value, DType type = DType::f32);

  bool defined() const { return node_ != nullptr; }
  const Shape& shape() const;
  DType type() const;
  int rank() const { return static_cast<int>(shape().size()); }
  int64_t count() const { return element_count(shape()); }
  // Negative axes count from the end, here and in every op.
  int64_t size(int axis) const { return shape()[axis_index(axis)]; }
  int axis_index(int axis) const;

  // These compute the tensor now and wait for it. Inside a Step, use `print` instead.
  std::vector<float> values() const;
  std::vector<int32_t> integer_values() const;
  double item() const;

  // For those who write ops.
  explicit Tensor(std::shared_ptr<Node> node, std::shared_ptr<const History> history = nullptr);
  const std::shared_ptr<Node>& node() const;
  const History& history() const { return *history_; }

 private:
  std::shared_ptr<Node> node_;
  std::shared_ptr<const History> history_;
};

using Tensors = std::vector<Tensor>;

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

// Turns the gradient of a result into that of one of its sources. It is written with ordinary ops,
// so gradients are fused and planned like anything else.
struct GradientRule {
  Tensor source;
  std::function<Tensor(const Tensor& gradient)> pull_back;
};

struct History {
  std::vector<GradientRule> rules;
  uint64_t serial = 0;  // rises in the order of recording
};

// The value of `value`, whose gradient goes by these rules and by no other way.
Tensor with_rules(const Tensor& value, std::vector<GradientRule> rules);

// The value of `x`, through which no gradient flows.
Tensor stop_gradient(const Tensor& x);

// While one is alive, stop_gradient computes its value at once and gives it as a constant. Finite
// differences then hold still exactly what autograd does.
class HoldStoppedValues {
 public:
  HoldStoppedValues();
  HoldStoppedValues(const HoldStoppedValues&) = delete;
  HoldStoppedValues& operator=(const HoldStoppedValues&) = delete;
  ~HoldStoppedValues();
};

}  // namespace unseen

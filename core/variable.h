// A Variable is memory that outlives a step: a weight, a momentum, a counter, a step's input.
#pragma once

#include <string>

#include "core/tensor.h"

namespace unseen {

class Storage;

// Copies of a Variable are the same variable.
class Variable {
 public:
  Variable() = default;
  // On the current device.
  static Variable zeros(const Shape& shape, DType type = DType::f32);
  static Variable holding(const Tensor& initial);

  bool defined() const { return state_ != nullptr; }
  const Shape& shape() const;
  DType type() const;
  int64_t size(int axis) const { return value().size(axis); }

  // What it holds at this point of the code. A later `assign` does not change that tensor.
  Tensor value() const;
  operator Tensor() const { return value(); }

  // Inside a Step this happens on every run; outside, now. The value is broadcast to the shape.
  void assign(const Tensor& value) const;

  // Plain copies from and to the host, between steps. `upload` fills the leading elements.
  template <class Element>
  void upload(const std::vector<Element>& values) const {
    upload(values.data(), values.size() * sizeof(Element));
  }
  void upload(const void* bytes, size_t count) const;
  std::string download() const;

  const std::shared_ptr<Storage>& storage() const;

 private:
  struct State;
  const State& state() const;
  std::shared_ptr<const State> state_;
};

}  // namespace unseen

// The graph that tensor code records: ten kinds of operation, from which every op is made.
#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "core/portable/formulas.h"
#include "core/portable/routines.h"
#include "core/shape.h"

namespace unseen {

class Storage;

#define UNSEEN_ENUMERATOR(name) name,
enum class Formula { UNSEEN_FORMULAS(UNSEEN_ENUMERATOR) };
enum class RoutineKind { UNSEEN_ROUTINES(UNSEEN_ENUMERATOR) };
#undef UNSEEN_ENUMERATOR

const char* name_of(Formula formula);
const char* name_of(RoutineKind kind);
DType result_type(Formula formula);
// In double precision, which holds any integer too.
double apply_exactly(Formula formula, const std::array<double, 3>& operands);

namespace op {

// Values in device memory, as they were after `version` writes.
struct Read {
  std::shared_ptr<Storage> storage;
  uint64_t version = 0;
  auto operator<=>(const Read&) const = default;
};

// One value everywhere. It is kept as bits so that NaN equals itself and -0 differs from 0.
struct Constant {
  uint64_t bits = 0;
  static Constant of(double value) { return {portable::same_bits<uint64_t>(value)}; }
  double value() const { return portable::same_bits<double>(bits); }
  auto operator<=>(const Constant&) const = default;
};

// Each element is its own position in the layout.
struct Iota {
  Layout layout;
  auto operator<=>(const Iota&) const = default;
};

// The input's elements, picked and arranged by the layout.
struct View {
  Layout layout;
  auto operator<=>(const View&) const = default;
};

// A formula of the inputs, which all have the result's shape.
struct Apply {
  Formula formula{};
  auto operator<=>(const Apply&) const = default;
};

// source[row][column] of the inputs (source, row, column), or 0 where that is out of range.
struct Gather {
  int64_t rows = 0, columns = 0;
  auto operator<=>(const Gather&) const = default;
};

// Any run of neighbouring axes is the middle one of three.
struct Fold {
  int64_t outer = 1, reduced = 1, inner = 1;
  auto operator<=>(const Fold&) const = default;
};

// [outer, reduced, inner] to [outer, inner], by Formula::add or Formula::maximum.
struct Reduce {
  Formula combine{};
  Fold fold;
  auto operator<=>(const Reduce&) const = default;
};

// [batch, rows, depth] times [batch, depth, columns], either of which may be stored transposed.
struct Matmul {
  int64_t batch = 1, rows = 0, depth = 0, columns = 0;
  bool transpose_a = false, transpose_b = false;
  auto operator<=>(const Matmul&) const = default;
};

// Three tensors meet in a convolution: x [N, H, W, C], w [K, R, S, C/groups] and y [N, P, Q, K].
// Each pass makes one of them, or its gradient, from the other two.
struct Convolution {
  enum class Pass {
    forward,          // (x, w) to y
    input_gradient,   // (dy, w) to dx
    weight_gradient,  // (x, dy) to dw
  };
  Pass pass{};
  int64_t images = 0, height = 0, width = 0, channels = 0;
  int64_t filters = 0, kernel_height = 0, kernel_width = 0;
  int64_t stride = 1, padding = 0, groups = 1;

  bool is_depthwise() const { return groups > 1 && groups == channels && groups == filters; }
  int64_t out_height() const { return (height + 2 * padding - kernel_height) / stride + 1; }
  int64_t out_width() const { return (width + 2 * padding - kernel_width) / stride + 1; }
  Shape x_shape() const { return {images, height, width, channels}; }
  Shape w_shape() const { return {filters, kernel_height, kernel_width, channels / groups}; }
  Shape y_shape() const { return {images, out_height(), out_width(), filters}; }
  Shape result_shape() const {
    return pass == Pass::forward ? y_shape() : pass == Pass::input_gradient ? x_shape() : w_shape();
  }

  // The pass's two inputs and its output, rearranged as (x, w, y).
  template <class T>
  std::array<T, 3> as_xwy(const T& first, const T& second, const T& out) const {
    if (pass == Pass::forward) return {first, second, out};
    if (pass == Pass::input_gradient) return {out, second, first};
    return {first, out, second};
  }
  auto operator<=>(const Convolution&) const = default;
};

// See core/portable/routine.h.
struct Routine {
  RoutineKind kind{};
  int items = 0;
  std::array<int, 4> size{};
  Constant setting;

  template <class Real>
  portable::RoutineArguments<Real> arguments(const std::vector<const Real*>& in, Real* out) const {
    portable::RoutineArguments<Real> all{.out = out, .setting = static_cast<Real>(setting.value())};
    for (size_t i = 0; i < in.size(); ++i) all.in[i] = in[i];
    for (size_t i = 0; i < size.size(); ++i) all.size[i] = size[i];
    return all;
  }
  auto operator<=>(const Routine&) const = default;
};

}  // namespace op

// One item of a routine, on one thread of the host.
template <class Real>
UNSEEN_PORTABLE void run_alone(RoutineKind kind, int item,
                               const portable::RoutineArguments<Real>& arguments) {
#define UNSEEN_CASE(name) \
  if (kind == RoutineKind::name) portable::name(portable::TeamOfOne{}, item, arguments);
  UNSEEN_ROUTINES(UNSEEN_CASE)
#undef UNSEEN_CASE
}

using Operation = std::variant<op::Read, op::Constant, op::Iota, op::View, op::Apply, op::Gather,
                               op::Reduce, op::Matmul, op::Convolution, op::Routine>;

struct Node;
using NodePtr = std::shared_ptr<Node>;

struct Node {
  Operation operation;
  std::vector<NodePtr> inputs;
  Shape shape;
  DType type = DType::f32;
  uint64_t serial = 0;  // rises in the order of recording, so inputs come first

  ~Node();
};

NodePtr make_node(Operation operation, std::vector<NodePtr> inputs, Shape shape,
                  DType type = DType::f32);

// The roots and all that they depend on, in the order of recording.
std::vector<const Node*> nodes_under(const std::vector<NodePtr>& roots);

}  // namespace unseen

// One list of small computations. It drives the checks of gradients, of fusion, and of each device.
#pragma once

#include <ostream>

#include "core/ops.h"
#include "core/reference/exact.h"
#include "core/step.h"

namespace unseen::testing {

struct OpCase {
  std::string name;
  std::vector<Shape> inputs;
  std::function<Tensor(const Tensors&)> compute;
  // False where it is too large for finite differences, or where they would see through the op.
  bool has_finite_differences = true;

  // The inputs, on the current device: the same normal draws everywhere.
  Tensors make_inputs() const;
  // The result, reduced to one number by fixed, uneven weights.
  Tensor loss(const Tensors& in) const;
  // The result, and the gradient of `loss` for each input.
  Tensors outputs(const Tensors& in) const;
  bool convolves() const;
};

const std::vector<OpCase>& op_cases();
inline std::ostream& operator<<(std::ostream& out, const OpCase& op) { return out << op.name; }

// Runs the cases on the current device, as one plan, and expects the double-precision reference's
// values.
void expect_exact_values(const std::vector<OpCase>& cases, StepOptions options);

// The reference shares its selection with the devices, so this checks theirs against sorting.
void expect_selections_as_by_sorting();

}  // namespace unseen::testing

// The passes that turn a graph into a plan, in their order. Each has a file of its own.
#pragma once

#include "core/plan/plan.h"

namespace unseen::planning {

// A node without its shape: elements are counted in row-major order, so a reshape is nothing.
struct Value {
  Operation operation;
  std::vector<int> inputs;  // earlier values
  int64_t count = 0;
  DType type = DType::f32;
  // Computed in one place and read from there. Any other value is computed wherever it is used.
  bool is_kept = false;
  std::shared_ptr<Storage> destination;  // for a result of the step

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(operation) || ...);
  }
  bool is_library_call() const { return is<op::Matmul, op::Convolution, op::Routine>(); }
  // Whether input number `slot` is read at other places than the element being computed.
  bool reads_whole(size_t slot) const {
    return is_library_call() || (slot == 0 && is<op::View, op::Gather>());
  }
  size_t bytes() const { return count * size_of(type); }
};
using Program = std::vector<Value>;

// The kept values that one task computes, in order.
using Group = std::vector<int>;

Program simplify(const std::vector<Assignment>& assignments);
Program choose_types(const Program& program, Precision precision);
void choose_kept(Program& program, bool fuse);
std::vector<Group> fuse_into_groups(const Program& program, bool fuse);
Plan emit(const Program& program, const std::vector<Group>& groups);
void schedule(Plan& plan, bool has_side_lane);
void lay_out(Plan& plan);
void synchronise_lanes(Plan& plan);

// A kept value that another is computed from.
struct Source {
  int value = 0;
  bool is_elementwise = false;  // each element is read only for the same element of the result
};
std::vector<Source> sources_of(const Program& program, int value);

}  // namespace unseen::planning

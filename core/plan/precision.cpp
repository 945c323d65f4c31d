// Decides which values are bf16 in memory. Registers are always fp32, so tensor code has no casts.
//
// Convolutions read and write bf16, and so does the elementwise work between them. Whatever mixes
// in full-size data of its own stays fp32: a weight and its update, or an image that is being
// perturbed in small steps.
#include <algorithm>
#include <map>

#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

// An elementwise result is the last of these that any of its inputs is.
enum class Role { spread, activation, data };

Role role_of(const Value& value, const std::vector<Role>& roles) {
  if (const auto* conv = value.as<op::Convolution>())
    return conv->pass == op::Convolution::Pass::weight_gradient ? Role::data : Role::activation;
  if (value.is<op::Constant, op::Iota>()) return Role::spread;
  if (value.is<op::Gather>()) return roles[value.inputs[0]];
  if (const auto* view = value.as<op::View>()) {
    const Role source = roles[value.inputs[0]];
    const bool repeats = view->layout.distinct_count() < value.count;
    return repeats && source == Role::data ? Role::spread : source;
  }
  if (!value.is<op::Apply>() || value.destination) return Role::data;
  Role role = Role::spread;
  for (const int input : value.inputs) role = std::max(role, roles[input]);
  return role;
}

}  // namespace

Program choose_types(const Program& program, Precision precision) {
  if (precision == Precision::fp32) return program;

  Program typed;
  std::vector<Role> roles;
  std::vector<int> moved_to;
  std::map<std::pair<int, DType>, int> copies;
  const auto in_type = [&](int index, DType type) {
    if (typed[index].type == type) return index;
    const auto [copy, is_new] = copies.try_emplace({index, type}, static_cast<int>(typed.size()));
    if (is_new) typed.push_back({op::Apply{Formula::copy}, {index}, typed[index].count, type});
    return copy->second;
  };

  for (Value value : program) {
    roles.push_back(role_of(value, roles));
    const bool convolves = value.is<op::Convolution>();
    if (convolves || (roles.back() == Role::activation && value.type == DType::f32))
      value.type = DType::bf16;
    for (int& input : value.inputs) {
      input = moved_to[input];
      if (value.is_library_call()) input = in_type(input, convolves ? DType::bf16 : DType::f32);
    }
    moved_to.push_back(static_cast<int>(typed.size()));
    typed.push_back(std::move(value));
  }
  return typed;
}

}  // namespace unseen::planning

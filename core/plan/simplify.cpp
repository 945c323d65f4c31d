// Merges nodes that compute the same thing, folds constants, drops reshapes and dead code, and
// takes slices before formulas and not after them.
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "base/error.h"
#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

constexpr size_t kMostSliced = 24;  // values that one slice may be moved through

// Whether a view takes whole runs of `period` elements, each from where such a run starts.
bool keeps_phase(const Layout& layout, int64_t period) {
  const Layout::Axis inner = layout.axes.back();
  return period == 1 ||
         (layout.offset % period == 0 && inner.stride == 1 && inner.extent % period == 0 &&
          std::all_of(layout.axes.begin(), layout.axes.end() - 1,
                      [&](Layout::Axis axis) { return axis.stride % period == 0; }));
}

class Simplifier {
 public:
  int add(const Node& node, std::vector<int> inputs) {
    Value value{node.operation, std::move(inputs), element_count(node.shape), node.type};
    if (const auto* read = value.as<op::Read>())
      require(read->version == read->storage->version(),
              "a tensor of shape {} was taken from a Variable that has changed since: take it "
              "again, or keep the old values with evaluate()",
              to_string(node.shape));
    if (auto* view = std::get_if<op::View>(&value.operation))
      view->layout = view->layout.collapsed();
    if (auto* iota = std::get_if<op::Iota>(&value.operation))
      iota->layout = iota->layout.collapsed();

    if (const std::optional<double> constant = folded(value))
      value = {op::Constant::of(*constant), {}, value.count, value.type};
    if (const std::optional<int> same = unchanged_input(value)) return *same;
    if (const auto* view = value.as<op::View>();
        view && is_cheaper_sliced(value.inputs[0], view->layout))
      return sliced(value.inputs[0], view->layout);
    return find_or_append(std::move(value));
  }

  Program program;

 private:
  int find_or_append(Value value) {
    const auto [entry, is_new] = known_.try_emplace(
        {value.inputs, value.count, value.type, value.operation}, static_cast<int>(program.size()));
    if (is_new) program.push_back(std::move(value));
    return entry->second;
  }

  // A view reads from memory, so its source would have to be stored. Where that source follows from
  // one stored value and some per-channel ones, as before a pooling, viewing those costs no more.
  bool is_cheaper_sliced(int source, const Layout& layout) const {
    const int64_t count = element_count(layout.shape());
    if (!program[source].is<op::Apply>() || count >= program[source].count ||
        layout.distinct_count() < count)
      return false;
    std::set<int> stored;
    std::vector<int> reached{source};
    for (size_t at = 0; at < reached.size() && reached.size() <= kMostSliced; ++at) {
      const Value& value = program[reached[at]];
      const auto* spread = value.as<op::View>();
      if (value.is<op::Apply>())
        reached.insert(reached.end(), value.inputs.begin(), value.inputs.end());
      else if (value.is<op::Read, op::Reduce>() || value.is_library_call())
        stored.insert(reached[at]);
      else if (!value.is<op::Constant>() &&
               !(spread && keeps_phase(layout, spread->layout.period())))
        return false;
    }
    return reached.size() <= kMostSliced && stored.size() <= 1;
  }

  int sliced(int source, const Layout& layout) {
    Value value = program[source];
    value.count = element_count(layout.shape());
    if (value.is<op::Apply>()) {
      for (int& input : value.inputs) input = sliced(input, layout);
    } else if (auto* spread = std::get_if<op::View>(&value.operation)) {
      // Only the number of repeats changes.
      spread->layout.axes[0].extent = value.count / spread->layout.period();
      spread->layout = spread->layout.collapsed();
    } else if (!value.is<op::Constant>()) {
      value = {op::View{layout}, {source}, value.count, value.type};
    }
    return find_or_append(std::move(value));
  }

  std::optional<double> constant_at(int index) const {
    const auto* constant = program[index].as<op::Constant>();
    return constant != nullptr ? std::optional(constant->value()) : std::nullopt;
  }

  std::optional<double> folded(const Value& value) const {
    if (value.is<op::View>()) return constant_at(value.inputs[0]);
    if (!value.is<op::Apply>()) return std::nullopt;
    std::array<double, 3> operands{};
    for (size_t i = 0; i < value.inputs.size(); ++i) {
      const std::optional<double> operand = constant_at(value.inputs[i]);
      if (!operand) return std::nullopt;
      operands[i] = *operand;
    }
    return apply_exactly(value.as<op::Apply>()->formula, operands);
  }

  // A reshape of x, x + 0, x − 0, x · 1 and x / 1 are all x.
  std::optional<int> unchanged_input(const Value& value) const {
    const std::vector<int>& in = value.inputs;
    if (const auto* view = value.as<op::View>())
      if (view->layout.is_contiguous() && value.count == program[in[0]].count) return in[0];
    if (!value.is<op::Apply>() || in.size() != 2) return std::nullopt;
    const Formula formula = value.as<op::Apply>()->formula;
    const bool adds = formula == Formula::add || formula == Formula::add_int;
    const bool multiplies = formula == Formula::multiply || formula == Formula::multiply_int;
    const double neutral = multiplies || formula == Formula::divide ? 1 : 0;
    const bool commutes = adds || multiplies;
    if (commutes && constant_at(in[0]) == neutral) return in[1];
    if (commutes || formula == Formula::subtract || formula == Formula::divide)
      if (constant_at(in[1]) == neutral) return in[0];
    return std::nullopt;
  }

  std::map<std::tuple<std::vector<int>, int64_t, DType, Operation>, int> known_;
};

Program without_dead_code(Program program) {
  std::vector<bool> is_live(program.size());
  for (size_t i = program.size(); i-- > 0;) {
    if (program[i].destination) is_live[i] = true;
    if (!is_live[i]) continue;
    for (const int input : program[i].inputs) is_live[input] = true;
  }
  Program live;
  std::vector<int> moved_to(program.size());
  for (size_t i = 0; i < program.size(); ++i) {
    if (!is_live[i]) continue;
    for (int& input : program[i].inputs) input = moved_to[input];
    moved_to[i] = static_cast<int>(live.size());
    live.push_back(std::move(program[i]));
  }
  return live;
}

}  // namespace

Program simplify(const std::vector<Assignment>& assignments) {
  std::vector<NodePtr> roots;
  roots.reserve(assignments.size());
  for (const Assignment& assignment : assignments) roots.push_back(assignment.value);

  Simplifier simplifier;
  std::unordered_map<const Node*, int> index;
  for (const Node* node : nodes_under(roots)) {
    std::vector<int> inputs;
    inputs.reserve(node->inputs.size());
    for (const NodePtr& input : node->inputs) inputs.push_back(index.at(input.get()));
    index[node] = simplifier.add(*node, std::move(inputs));
  }

  Program& program = simplifier.program;
  for (const auto& [storage, node] : assignments) {
    const int value = index.at(node.get());
    const auto* read = program[value].as<op::Read>();
    if (read != nullptr && read->storage == storage) continue;
    const Formula copy = is_integer(storage->type()) ? Formula::copy_int : Formula::copy;
    program.push_back({op::Apply{copy}, {value}, storage->count(), storage->type(), true, storage});
  }
  return without_dead_code(std::move(program));
}

}  // namespace unseen::planning

#include "core/graph.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <unordered_set>

#include "base/error.h"

namespace unseen {
namespace {

template <class Result, class... Arguments>
constexpr DType type_returned_by(Result (*)(Arguments...)) {
  return std::is_same_v<Result, int> ? DType::i32 : DType::f32;
}

template <auto kFormula>
double call_exactly(const std::array<double, 3>& operands) {
  return [&]<class Result, class... Arguments>(Result (*)(Arguments...)) {
    return [&]<size_t... kOperand>(std::index_sequence<kOperand...>) {
      return kFormula(static_cast<Arguments>(operands[kOperand])...);
    }(std::index_sequence_for<Arguments...>{});
  }(kFormula);
}

}  // namespace

#define UNSEEN_NAME(name) #name,
const char* name_of(Formula formula) {
  return std::array{UNSEEN_FORMULAS(UNSEEN_NAME)}[static_cast<size_t>(formula)];
}

const char* name_of(RoutineKind kind) {
  return std::array{UNSEEN_ROUTINES(UNSEEN_NAME)}[static_cast<size_t>(kind)];
}

#define UNSEEN_RESULT(name) type_returned_by(&portable::Formulas<float>::name),
DType result_type(Formula formula) {
  static constexpr std::array kTypes{UNSEEN_FORMULAS(UNSEEN_RESULT)};
  return kTypes[static_cast<size_t>(formula)];
}

#define UNSEEN_CALL(name) &call_exactly<&portable::Formulas<double>::name>,
double apply_exactly(Formula formula, const std::array<double, 3>& operands) {
  static constexpr std::array kCalls{UNSEEN_FORMULAS(UNSEEN_CALL)};
  return kCalls[static_cast<size_t>(formula)](operands);
}

// An unrolled loop makes a chain too long to free by recursion.
Node::~Node() {
  std::vector<NodePtr> orphans = std::move(inputs);
  while (!orphans.empty()) {
    const NodePtr last = std::move(orphans.back());
    orphans.pop_back();
    if (last.use_count() > 1) continue;
    std::ranges::move(last->inputs, std::back_inserter(orphans));
    last->inputs.clear();
  }
}

NodePtr make_node(Operation operation, std::vector<NodePtr> inputs, Shape shape, DType type) {
  static std::atomic<uint64_t> recorded = 0;
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }))
    fail("a tensor cannot have the shape {}", to_string(shape));
  const int64_t count = element_count(shape);
  if (count > std::numeric_limits<int32_t>::max() && !std::holds_alternative<op::Read>(operation))
    fail("a computed tensor holds fewer than 2^31 elements, and {} has more: lower the batch size",
         to_string(shape));

  auto node = std::make_shared<Node>();
  node->operation = count == 0 ? op::Constant{} : std::move(operation);
  if (count > 0) node->inputs = std::move(inputs);
  node->shape = std::move(shape);
  node->type = type;
  node->serial = recorded++;
  return node;
}

std::vector<const Node*> nodes_under(const std::vector<NodePtr>& roots) {
  std::vector<const Node*> nodes;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const std::vector<NodePtr>& more) {
    for (const NodePtr& node : more)
      if (seen.insert(node.get()).second) nodes.push_back(node.get());
  };
  visit(roots);
  for (size_t next = 0; next < nodes.size();) visit(nodes[next++]->inputs);
  std::ranges::sort(nodes, {}, &Node::serial);
  return nodes;
}

}  // namespace unseen

// Decides which values are kept and which are computed again by each kernel that needs them.
// Elementwise work is bound by memory, so the choice is the one that moves fewer bytes.
#include <algorithm>
#include <set>

#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

// Past this many formulas, repeating them is no longer free.
constexpr size_t kMostRepeated = 40;

// Visits the values that computing `root` passes through, and each kept one where it stops.
// Gives up, returning false, after `limit` of them.
template <class Visit>
bool walk_expression(const Program& program, int root, size_t limit, Visit visit) {
  std::vector<int> pending{root};
  std::set<int> seen;
  while (!pending.empty() && seen.size() <= limit) {
    const Value& value = program[pending.back()];
    pending.pop_back();
    for (size_t slot = 0; slot < value.inputs.size(); ++slot) {
      const int input = value.inputs[slot];
      if (value.reads_whole(slot))
        visit(value, Source{input, false});
      else if (!seen.insert(input).second)
        continue;
      else if (program[input].is_kept)
        visit(value, Source{input, true});
      else
        pending.push_back(input);
    }
  }
  return pending.empty();
}

// Computing it reads L bytes and keeping it takes S. With k kernels that need it, the first of
// which can compute it on the way, keeping costs L + k S and repeating costs k L.
bool is_cheaper_kept(const Program& program, int index, size_t kernels) {
  size_t loaded = 0;
  const bool is_short =
      walk_expression(program, index, kMostRepeated, [&](const Value& reader, Source source) {
        const auto* view = reader.as<op::View>();
        const int64_t count = view != nullptr ? view->layout.distinct_count() : reader.count;
        // Per-channel values stay in the cache.
        if (count * 8 > reader.count) loaded += count * size_of(program[source.value].type);
      });
  return !is_short || (kernels - 1) * loaded > kernels * program[index].bytes();
}

void keep_what_must_be(Program& program, bool fuse) {
  for (Value& value : program) {
    if (value.is<op::Read, op::Reduce>() || value.is_library_call()) value.is_kept = true;
    if (!fuse && value.is<op::Apply, op::Gather>()) value.is_kept = true;
    for (size_t slot = 0; slot < value.inputs.size(); ++slot)
      if (value.reads_whole(slot)) program[value.inputs[slot]].is_kept = true;
  }
}

}  // namespace

std::vector<Source> sources_of(const Program& program, int value) {
  std::vector<Source> sources;
  walk_expression(program, value, program.size(),
                  [&](const Value&, Source source) { sources.push_back(source); });
  return sources;
}

void choose_kept(Program& program, bool fuse) {
  keep_what_must_be(program, fuse);

  // A kernel is known by its kept value or, since like reductions share one, by their fold.
  std::vector<std::set<std::variant<int, op::Fold>>> kernels(program.size());
  for (int index = static_cast<int>(program.size()); index-- > 0;) {
    Value& value = program[index];
    auto& users = kernels[index];
    if (!value.is_kept && users.size() > 1 && value.is<op::Apply, op::Gather>())
      value.is_kept = is_cheaper_kept(program, index, users.size());
    if (const auto* reduce = value.as<op::Reduce>())
      users = {reduce->fold};
    else if (value.is_kept)
      users = {index};
    for (const int input : value.inputs)
      if (!program[input].is_kept) kernels[input].insert(users.begin(), users.end());
    users.clear();
  }
}

}  // namespace unseen::planning

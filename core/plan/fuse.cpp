// Gathers kept values into groups, each of which becomes one task.
//
// Values are taken in order, and one may join a group only if all else that it needs comes from
// earlier groups. So the groups' order is always one in which they can run.
#include <algorithm>
#include <optional>
#include <set>

#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

constexpr size_t kMostValues = 24, kMostReductions = 4;
// How far back to look for a group to share a pass with. Further, and results wait long in memory.
constexpr int kNeighbourhood = 8;
// Below this many elements a launch costs more than its work, so unrelated values share one.
constexpr int64_t kSmall = 4096;

struct OpenGroup {
  Group values;
  int64_t count = 0;  // of the body's elements; 0 for a library call, which nothing joins
  std::optional<op::Fold> fold;
  size_t reductions = 0;
  std::set<int> loads;
};

class Grouper {
 public:
  Grouper(const Program& program, bool fuse)
      : program_(program), fuse_(fuse), group_of_(program.size(), -1) {}

  void place(int index) {
    const Value& value = program_[index];
    const std::vector<Source> sources = sources_of(program_, index);
    int chosen = fuse_ && !value.is_library_call() ? find_group(value, sources) : -1;
    if (chosen < 0) {
      chosen = static_cast<int>(groups_.size());
      groups_.push_back({.count = value.is_library_call() ? 0 : elements_visited(value)});
    }
    OpenGroup& group = groups_[chosen];
    group.values.push_back(index);
    group_of_[index] = chosen;
    if (const auto* reduce = value.as<op::Reduce>()) {
      group.fold = reduce->fold;
      ++group.reductions;
    }
    for (const Source& source : sources)
      if (program_[source.value].count >= group.count) group.loads.insert(source.value);
  }

  std::vector<Group> groups() const {
    std::vector<Group> all;
    all.reserve(groups_.size());
    for (const OpenGroup& group : groups_) all.push_back(group.values);
    return all;
  }

 private:
  int64_t elements_visited(const Value& value) const {
    return value.is<op::Reduce>() ? program_[value.inputs[0]].count : value.count;
  }

  bool fits_body(const Value& value, const OpenGroup& group) const {
    const auto* reduce = value.as<op::Reduce>();
    return group.count == elements_visited(value) &&
           (reduce == nullptr || (group.fold.value_or(reduce->fold) == reduce->fold &&
                                  group.reductions < kMostReductions));
  }

  static bool fits_finish(const Value& value, const OpenGroup& group) {
    return group.fold && !value.is<op::Reduce>() &&
           value.count == group.fold->outer * group.fold->inner;
  }

  int find_group(const Value& value, const std::vector<Source>& sources) const {
    int latest = -1;
    for (const Source& source : sources) latest = std::max(latest, group_of_[source.value]);

    // Best is to follow on from its last source while that is still in registers.
    if (latest >= 0 && groups_[latest].values.size() < kMostValues &&
        (fits_body(value, groups_[latest]) || fits_finish(value, groups_[latest])) &&
        std::ranges::all_of(sources, [&](const Source& source) {
          return source.is_elementwise || group_of_[source.value] != latest;
        }))
      return latest;

    const int end = static_cast<int>(groups_.size());
    for (int at = end - 1; at > latest && at >= end - kNeighbourhood; --at) {
      const OpenGroup& group = groups_[at];
      const bool shares_a_load = std::ranges::any_of(
          sources, [&](const Source& source) { return group.loads.contains(source.value); });
      if (group.values.size() < kMostValues && fits_body(value, group) &&
          (shares_a_load || group.count <= kSmall))
        return at;
    }
    return -1;
  }

  const Program& program_;
  bool fuse_;
  std::vector<int> group_of_;
  std::vector<OpenGroup> groups_;
};

}  // namespace

std::vector<Group> fuse_into_groups(const Program& program, bool fuse) {
  Grouper grouper(program, fuse);
  for (int index = 0; index < std::ssize(program); ++index)
    if (program[index].is_kept && !program[index].is<op::Read>()) grouper.place(index);
  return grouper.groups();
}

}  // namespace unseen::planning

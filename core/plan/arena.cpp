// Gives each temporary buffer a place in one arena. Buffers that are never alive together share.
#include <algorithm>
#include <limits>

#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

// How many tasks the side lane may fall behind before reusing its memory holds up the main one.
constexpr int kSideLaneSlack = 6;

struct Lifetime {
  int buffer = 0;
  int first = std::numeric_limits<int>::max(), last = -1;
};

std::vector<Lifetime> lifetimes(const Plan& plan) {
  std::vector<Lifetime> all(plan.buffers.size());
  for (int index = 0; index < std::ssize(plan.tasks); ++index) {
    const Task& task = plan.tasks[index];
    const bool is_aside = task.lane == Lane::side;
    const bool may_run_ahead = is_aside && std::ranges::all_of(task.reads, [&](int buffer) {
                                 return plan.buffers[buffer].storage != nullptr;
                               });
    for (const auto* buffers : {&task.reads, &task.writes})
      for (const int buffer : *buffers)
        all[buffer] = {buffer, std::min(all[buffer].first, may_run_ahead ? 0 : index),
                       std::max(all[buffer].last, index + (is_aside ? kSideLaneSlack : 0))};
  }
  std::erase_if(all,
                [&](Lifetime life) { return life.last < 0 || plan.buffers[life.buffer].storage; });
  return all;
}

}  // namespace

// Largest first, each into the lowest gap that it fits.
void lay_out(Plan& plan) {
  const auto size = [&](Lifetime life) -> size_t {
    return round_up(plan.buffers[life.buffer].bytes(), Device::kAlignment);
  };
  const auto offset = [&](Lifetime life) { return plan.buffers[life.buffer].arena_offset; };
  std::vector<Lifetime> waiting = lifetimes(plan), placed;
  std::ranges::stable_sort(waiting, std::greater{}, size);

  for (const Lifetime life : waiting) {
    size_t at = 0;
    for (const Lifetime other : placed) {
      if (other.last < life.first || life.last < other.first) continue;
      if (at + size(life) <= offset(other)) break;
      at = std::max(at, offset(other) + size(other));
    }
    plan.buffers[life.buffer].arena_offset = at;
    plan.arena_bytes = std::max(plan.arena_bytes, at + size(life));
    placed.insert(std::ranges::upper_bound(placed, at, {}, offset), life);
  }
}

}  // namespace unseen::planning

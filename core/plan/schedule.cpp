// Orders the tasks, and moves those that nothing is waiting for to a lane of their own.
#include <algorithm>
#include <numeric>

#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

bool all_persist(const Plan& plan, const std::vector<int>& buffers) {
  return std::ranges::all_of(buffers,
                             [&](int buffer) { return plan.buffers[buffer].storage != nullptr; });
}

// A weight's update is recorded last, but is best run as soon as its gradient exists: the gradient
// is then still in the cache, and its memory is free again at once.
void hoist_updates(Plan& plan) {
  std::vector<int> last_write(plan.buffers.size(), -1), last_use = last_write;
  std::vector<int> follows(plan.tasks.size(), -1), order(plan.tasks.size());
  for (int index = 0; index < std::ssize(plan.tasks); ++index) {
    const Task& task = plan.tasks[index];
    int& after = follows[index];
    if (!all_persist(plan, task.writes)) after = index;
    for (const int buffer : task.reads) after = std::max(after, last_write[buffer]);
    for (const int buffer : task.writes) after = std::max(after, last_use[buffer]);
    for (const int buffer : task.reads) last_use[buffer] = std::max(last_use[buffer], after);
    for (const int buffer : task.writes) last_use[buffer] = last_write[buffer] = after;
  }
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return follows[index]; });
  std::vector<Task> sorted;
  sorted.reserve(order.size());
  for (const int index : order) sorted.push_back(std::move(plan.tasks[index]));
  plan.tasks = std::move(sorted);
}

// Activations and their gradients form one long chain. Rounding the weights, their gradients and
// their updates hang off it, and can fill the device while that chain waits on memory.
void choose_lanes(Plan& plan) {
  std::vector<bool> is_only_a_weight(plan.buffers.size(), true),
      is_only_for_updates = is_only_a_weight;
  const auto is_weight_gradient = [](const op::Convolution* conv) {
    return conv != nullptr && conv->pass == op::Convolution::Pass::weight_gradient;
  };
  const bool trains = plan.trains();
  for (const Task& task : plan.tasks) {
    const auto* conv = std::get_if<op::Convolution>(&task.work);
    for (size_t slot = 0; slot < task.reads.size(); ++slot) {
      if (conv == nullptr || is_weight_gradient(conv) || slot == 0)
        is_only_a_weight[task.reads[slot]] = false;
      if (!all_persist(plan, task.writes)) is_only_for_updates[task.reads[slot]] = false;
    }
  }
  for (Task& task : plan.tasks) {
    const bool prepares_weights =
        std::holds_alternative<Kernel>(task.work) && all_persist(plan, task.reads) &&
        std::ranges::all_of(task.writes, [&](int buffer) { return is_only_a_weight[buffer]; });
    const bool is_linear_layers_gradient = trains &&
                                           std::holds_alternative<op::Matmul>(task.work) &&
                                           is_only_for_updates[task.writes[0]];
    if (prepares_weights || is_linear_layers_gradient || all_persist(plan, task.writes) ||
        is_weight_gradient(std::get_if<op::Convolution>(&task.work)))
      task.lane = Lane::side;
  }
}

bool overlap(const Plan& plan, const std::vector<int>& these, const std::vector<int>& those) {
  for (const int one : these) {
    for (const int other : those) {
      const Buffer &a = plan.buffers[one], &b = plan.buffers[other];
      if (one == other ||
          (!a.storage && !b.storage && a.arena_offset < b.arena_offset + b.bytes() &&
           b.arena_offset < a.arena_offset + a.bytes()))
        return true;
    }
  }
  return false;
}

}  // namespace

void schedule(Plan& plan, bool has_side_lane) {
  hoist_updates(plan);
  if (has_side_lane) choose_lanes(plan);
}

// Goes by addresses, since reusing memory orders two tasks just as passing a value does.
void synchronise_lanes(Plan& plan) {
  if (std::ranges::count(plan.tasks, Lane::side, &Task::lane) == 0) return;
  std::array<int, 2> awaited{-1, -1};
  for (int index = 0; index < std::ssize(plan.tasks); ++index) {
    Task& task = plan.tasks[index];
    int& already = awaited[static_cast<size_t>(task.lane)];
    for (int earlier = index - 1; earlier > already; --earlier) {
      const Task& other = plan.tasks[earlier];
      if (other.lane != task.lane &&
          (overlap(plan, task.reads, other.writes) || overlap(plan, task.writes, other.reads) ||
           overlap(plan, task.writes, other.writes)))
        task.waits_for = already = earlier;
    }
  }
}

}  // namespace unseen::planning

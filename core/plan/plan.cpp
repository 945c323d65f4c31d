#include <algorithm>

#include "base/error.h"
#include "core/plan/passes.h"

namespace unseen {

bool Plan::trains() const {
  return std::ranges::any_of(tasks, [](const Task& task) {
    const auto* conv = std::get_if<op::Convolution>(&task.work);
    return conv != nullptr && conv->pass == op::Convolution::Pass::weight_gradient;
  });
}

Plan make_plan(const std::vector<Assignment>& assignments, const Device& device,
               StepOptions options) {
  using namespace planning;
  Program program = choose_types(simplify(assignments), options.precision);
  choose_kept(program, options.fuse);
  Plan plan = emit(program, fuse_into_groups(program, options.fuse));
  schedule(plan, device.traits().has_side_lane);
  lay_out(plan);
  synchronise_lanes(plan);

  for (const Buffer& buffer : plan.buffers)
    if (buffer.storage && buffer.storage->device().get() != &device)
      fail("a tensor on {} is used in a step on {}", buffer.storage->device()->name(),
           device.name());
  return plan;
}

}  // namespace unseen

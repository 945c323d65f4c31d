// What NVIDIA's libraries can check without a GPU.
#include <set>

#include "cuda/launch.h"
#include "cuda/nvidia/compiler.h"
#include "cuda/nvidia/engines.h"
#include "tests/core/op_cases.h"
#include "tests/cuda/emulator.h"
#include "tests/support/small_run.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

// All of the plan's kernels as one source, which is much quicker to compile than each alone.
void expect_to_compile(const Plan& plan, int capability) {
  std::set<std::string> sources;
  for (const Task& task : plan.tasks)
    if (const auto launch = cuda::write_launch(plan, task)) sources.insert(launch->source);
  std::vector<std::string> halves(2);
  size_t count = 0;
  for (const std::string& source : sources) halves[count++ % 2] += source;
  for (const std::string& cubin : cuda::compile(halves, capability))
    EXPECT_TRUE(cubin.starts_with("\177ELF"));
}

TEST(Toolkit, EveryOpCompilesForHopper) {
  const UseDevice use(make_planning_only_gpu());
  const Step all([] {
    for (const OpCase& op : op_cases())
      for (const Tensor& output : op.outputs(op.make_inputs()))
        Variable::zeros(output.shape()).assign(output);
  });
  expect_to_compile(all.plan(), 90);
}

TEST(Toolkit, ATrainingStepCompilesForHopperAndAmpere) {
  const UseDevice use(make_planning_only_gpu());
  const SmallRun run("sa", "convnet",
                     {{"precision", {"bf16"}}, {"size", {"32"}}, {"batch", {"128"}}});
  for (const int capability : {80, 90})
    expect_to_compile(run.trainer->full_step().plan(), capability);
}

TEST(Toolkit, ACompileErrorIsShown) {
  EXPECT_THAT(error_of([] { cuda::compile({"nonsense"}, 90); }),
              HasSubstr("could not compile a kernel for sm_90"));
}

TEST(Toolkit, CudnnAcceptsEveryNetworksConvolutions) {
  const UseDevice use(make_planning_only_gpu());
  for (const std::string& model : Registry<ModelEntry>::names()) {
    const SmallRun run("sa", model, {{"size", {"32"}}});
    for (const Task& task : run.trainer->full_step().plan().tasks) {
      const auto* conv = std::get_if<op::Convolution>(&task.work);
      if (conv == nullptr) continue;
      EXPECT_EQ(error_of([&] { cuda::describe_convolution(*conv, DType::bf16); }), "no error")
          << model;
    }
  }
}

}  // namespace
}  // namespace unseen::testing

// These need a GPU, and are skipped without one.
#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "autograd/gradients.h"
#include "core/plan/describe.h"
#include "core/random.h"
#include "tests/core/op_cases.h"
#include "tests/cuda/agreement.h"
#include "tests/experiment/tiny_runs.h"
#include "tests/support/small_run.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

// These come first: a card in exclusive mode is closed to children once this process has opened it.
class GpuRuns : public TinyRuns {
 protected:
  void SetUp() override {
    if (accelerators().empty()) GTEST_SKIP() << "there is no GPU, or the build has no CUDA";
  }
};

TEST_F(GpuRuns, ARerunTakesItsEnginesFromTheRecord) {
  const std::string expected = unbroken_weights({"--device=cuda"});
  const Outcome outcome =
      run_program({"env", "XDG_CACHE_HOME=" + (dir / "empty").string(), unseen_executable(),
                   "rerun", dir / "unbroken", "--out", dir / "again"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(weights("again"), expected);
  EXPECT_FALSE(result("again")["choices"].empty());
  EXPECT_EQ(result("again")["choices"], result("unbroken")["choices"]);
  EXPECT_TRUE(exists(dir / "empty/unseen/kernels"));
  EXPECT_FALSE(exists(dir / "empty/unseen/engines")) << "engines were timed again";
}

TEST_F(GpuRuns, AKilledRunResumesToTheSameBytes) {
  const Words flags{"--device=cuda", "--epochs=40"};
  interrupt("run", SIGKILL, flags);
  const Outcome outcome = train("run", flags);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(result("run")["resumed_from_step"], 0);
  EXPECT_EQ(weights("run"), unbroken_weights(flags));
}

class Gpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (accelerators().empty()) GTEST_SKIP() << "there is no GPU, or the build has no CUDA";
    gpu = open_device("auto");
  }
  std::shared_ptr<Device> gpu;
};

TEST_F(Gpu, EveryOpMatchesTheReference) {
  const UseDevice use(gpu);
  expect_all_op_cases(Precision::fp32);
  expect_all_op_cases(Precision::bf16);
}

TEST_F(Gpu, EveryOpMatchesTheReferenceUnfused) {
  const UseDevice use(gpu);
  expect_exact_values(op_cases(), {.fuse = false});
}

TEST_F(Gpu, EveryDepthwiseKernelMatchesTheReference) {
  const UseDevice use(gpu);
  expect_every_depthwise_engine(Precision::fp32);
  expect_every_depthwise_engine(Precision::bf16);
}

TEST_F(Gpu, SelectionAgreesWithSorting) {
  const UseDevice use(gpu);
  expect_selections_as_by_sorting();
}

struct Errors {
  double weights, statistics;
};

// Of the changes that training makes, in fp32 from one state.
Errors against_the_cpu(const std::shared_ptr<Device>& gpu, const std::string& loss,
                       const std::string& model, int steps, const Options::Given& settings) {
  const auto changes_on = [&](const std::shared_ptr<Device>& where) {
    const UseDevice use(where);
    return SmallRun(loss, model, settings).changes_over(steps);
  };
  const auto expected = changes_on(open_device("cpu")), found = changes_on(gpu);
  return {relative_error(found.first, expected.first),
          relative_error(found.second, expected.second)};
}

// Rounding decides the sign of a ReLU's input now and then, which moves a gradient by far more than
// rounding does. On ten images, PyTorch's fp32 is 1e-3 to 1e-2 from its own fp64 in deep networks.
constexpr double kSmoothLimit = 1e-3, kKinkedLimit = 0.1;

// The first step is launched directly and the others as a graph. Most of these runs meet no kink.
TEST_F(Gpu, EveryMethodTrainsAsOnTheCpu) {
  std::vector<std::string> loose;
  const auto losses = Registry<LossEntry>::names();
  for (const std::string& loss : losses) {
    const Errors errors =
        against_the_cpu(gpu, loss, "convnet", 3, {{"lr", {"0.01"}}, {"epochs", {"1"}}});
    EXPECT_LT(errors.weights, kKinkedLimit) << loss;
    EXPECT_LT(errors.statistics, kSmoothLimit) << loss;
    if (errors.weights > kSmoothLimit) loose.push_back(loss);
  }
  EXPECT_THAT(loose, ::testing::SizeIs(::testing::Le(losses.size() / 4)));
}

TEST_F(Gpu, EveryNetworkStepsAsOnTheCpu) {
  for (const std::string& model : Registry<ModelEntry>::names()) {
    const Errors errors = against_the_cpu(gpu, "sa", model, 1, {{"size", {"32"}}});
    const bool has_relus = model != "efficientnet";
    EXPECT_LT(errors.weights, has_relus ? kKinkedLimit : kSmoothLimit) << model;
    EXPECT_LT(errors.statistics, kSmoothLimit) << model;
  }
}

SmallRun at_full_size(const std::string& model) {
  return {"sa", model, {{"precision", {"bf16"}}, {"size", {"32"}}, {"batch", {"128"}}}};
}

std::vector<std::vector<double>> three_passes(const std::shared_ptr<Device>& device,
                                              const op::Convolution& conv, Precision precision) {
  const UseDevice use(device);
  Random random(0, "operands");
  const Tensors operands =
      evaluate(Tensors{random.uniform(conv.x_shape(), -1, 1), random.uniform(conv.w_shape(), -1, 1),
                       random.uniform(conv.y_shape(), -1, 1)});
  const Tensor &x = operands[0], &w = operands[1], &dy = operands[2];
  const Tensor y = conv2d(x, w, {conv.stride, conv.padding, conv.groups});
  const Tensors slopes = gradients(sum(y * dy), {x, w});
  std::vector<std::vector<double>> passes;
  for (const Tensor& pass : evaluate(Tensors{y, slopes[0], slopes[1]}, {.precision = precision})) {
    const std::vector<float> values = pass.values();
    passes.emplace_back(values.begin(), values.end());
  }
  return passes;
}

// The engines that win at these sizes are not those that the op cases get.
TEST_F(Gpu, FullSizeConvolutionsMatchTheCpuInBf16) {
  const UseDevice use(gpu);
  std::set<op::Convolution> seen;
  for (const char* model : {"resnet18", "mobilenetv2", "efficientnet"}) {
    const SmallRun run = at_full_size(model);
    for (const Task& task : run.trainer->full_step().plan().tasks) {
      const auto* conv = std::get_if<op::Convolution>(&task.work);
      if (conv == nullptr || conv->pass != op::Convolution::Pass::forward ||
          !seen.insert(*conv).second)
        continue;
      const auto expected = three_passes(open_device("cpu"), *conv, Precision::fp32),
                 found = three_passes(gpu, *conv, Precision::bf16);
      for (size_t pass = 0; pass < found.size(); ++pass)
        EXPECT_LT(relative_error(found[pass], expected[pass]), 2e-2)
            << title_of(task) << ", pass " << pass;
    }
  }
}

// Between them, the runs have direct launches, graphs and an epoch's short last step.
TEST_F(Gpu, RerunsGiveTheSameBits) {
  const UseDevice use(gpu);
  EXPECT_TRUE(at_full_size("resnet18").changes_over(40) ==
              at_full_size("resnet18").changes_over(40));
  EXPECT_TRUE(at_full_size("mobilenetv2").changes_over(3) ==
              at_full_size("mobilenetv2").changes_over(3));
}

// A timed step runs one task at a time, so a race between the lanes would show.
TEST_F(Gpu, AGraphGivesTheBitsOfItsTasksInSeries) {
  const UseDevice use(gpu);
  const auto weights_after = [](bool in_series) {
    const SmallRun run = at_full_size("convnet");
    run.trainer->advance();
    const Step& step = run.trainer->full_step();
    for (int again = 0; again < 2; ++again) {
      if (in_series)
        EXPECT_THAT(step.run_timed(), ::testing::Each(::testing::Ge(0)));
      else
        step();
    }
    std::vector<std::vector<float>> all;
    for (const Weight& weight : run.network->weights().trained())
      all.push_back(weight.variable.value().values());
    return all;
  };
  EXPECT_TRUE(weights_after(true) == weights_after(false));
}

TEST_F(Gpu, StreamedDataGivesTheSameBits) {
  const UseDevice use(gpu);
  const auto changes = [](size_t budget) {
    return SmallRun("sa", "convnet", {}, budget).changes_over(10);
  };
  EXPECT_TRUE(changes(1) == changes(0));
}

TEST_F(Gpu, OutOfMemorySaysHowMuchWasNeeded) {
  EXPECT_THAT(error_of([&] { gpu->allocate(size_t{1} << 42); }),
              HasSubstr("4398047 MB more were needed"));
}

}  // namespace
}  // namespace unseen::testing

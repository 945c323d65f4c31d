// These need a GPU, and are skipped without one.
#include "tests/core/op_cases.h"
#include "tests/cuda/agreement.h"
#include "tests/support/small_run.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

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

// The first step is launched directly and the second as a graph.
TEST_F(Gpu, EveryMethodTrainsAsOnTheCpu) {
  for (const std::string& loss : Registry<LossEntry>::names())
    expect_training_as_on_the_cpu(gpu, loss, "convnet", 3, {{"lr", {"0.01"}}, {"epochs", {"1"}}});
}

TEST_F(Gpu, AGraphTrainsAsOnTheCpu) { expect_training_as_on_the_cpu(gpu, "sa", "convnet", 3); }

TEST_F(Gpu, EveryNetworkStepsAsOnTheCpu) {
  for (const std::string& model : Registry<ModelEntry>::names())
    expect_training_as_on_the_cpu(gpu, "sa", model, 1, {{"size", {"32"}}});
}

TEST_F(Gpu, RerunsGiveTheSameBits) {
  const UseDevice use(gpu);
  const auto changes = [] {
    return SmallRun("sa", "resnet18",
                    {{"precision", {"bf16"}}, {"size", {"32"}}, {"batch", {"128"}}})
        .changes_over(40);
  };
  EXPECT_TRUE(changes() == changes());
}

TEST_F(Gpu, OutOfMemorySaysHowMuchWasNeeded) {
  EXPECT_THAT(error_of([&] { gpu->allocate(size_t{1} << 42); }),
              HasSubstr("4398047 MB more were needed"));
}

}  // namespace
}  // namespace unseen::testing

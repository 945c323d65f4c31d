#include "tests/core/op_cases.h"
#include "tests/cuda/agreement.h"
#include "tests/cuda/blocks.h"
#include "tests/cuda/emulator.h"
#include "tests/support/small_run.h"
#include "tests/support/support.h"

// The kernels' frames are compiled here too, so that the compiler's warnings and the linter see
// them.
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#include "tests/cuda/cuda_words.h"
// The frames use those words.
#include "cuda/kernels/depthwise.cuh"
#include "cuda/kernels/fused.cuh"
#include "cuda/kernels/team.cuh"

namespace unseen::testing {
namespace {

class EmulatedGpu : public ::testing::TestWithParam<Timing> {};
INSTANTIATE_TEST_SUITE_P(Cuda, EmulatedGpu,
                         ::testing::Values(Timing::side_lane_eager, Timing::side_lane_lazy),
                         [](const auto& test) {
                           return test.index == 0 ? "Forwards" : "Backwards";
                         });

TEST_P(EmulatedGpu, EveryOpMatchesTheReference) {
  const UseDevice use(make_emulator(GetParam()));
  expect_all_op_cases(Precision::fp32);
  expect_all_op_cases(Precision::bf16);
}

TEST_P(EmulatedGpu, EveryDepthwiseKernelMatchesTheReference) {
  const UseDevice use(make_emulator(GetParam()));
  expect_every_depthwise_engine(Precision::fp32);
  expect_every_depthwise_engine(Precision::bf16);
}

TEST_P(EmulatedGpu, SelectionAgreesWithSorting) {
  const UseDevice use(make_emulator(GetParam()));
  expect_selections_as_by_sorting();
}

TEST_P(EmulatedGpu, TrainingStepsMatchTheCpu) {
  expect_training_as_on_the_cpu(make_emulator(GetParam()), "sa", "convnet", 2);
}

TEST(Emulator, TimingDoesNotChangeOneBitInBf16) {
  const auto changes = [](Timing timing) {
    const UseDevice use(make_emulator(timing));
    return SmallRun("sa", "convnet", {{"precision", {"bf16"}}, {"size", {"16"}}}).changes_over(1);
  };
  EXPECT_EQ(changes(Timing::side_lane_eager), changes(Timing::side_lane_lazy));
}

template <auto kKernel>
void enter(const stand_in::Thread* thread, void* const* arguments) {
  stand_in::call(kKernel, thread, arguments);
}

void column_sums(const float* values, float* sums, float* partial, unsigned* tickets) {
  using namespace kernels;
  const auto body = [=](unsigned row, unsigned column, Pack<float, 2>* running) {
    const auto pair = load<2>(values + (row * 4 + column));
    for (unsigned lane = 0; lane < 2; ++lane) running[0].lane[lane] += pair.lane[lane];
  };
  const auto finish = [=](unsigned column, const float* totals) { sums[column] = totals[0]; };
  Frame<1, 100, 4, 2, 2, 8, 1, 3>::reduce<1, 0>(body, finish, partial, tickets);
}

TEST(Emulator, BlocksShareAReductionThroughTickets) {
  std::vector<float> values(400), sums(4), partial(12);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  unsigned ticket = 0;
  const std::array<void*, 4> arguments{values.data(), sums.data(), partial.data(), &ticket};
  run_blocks(enter<column_sums>, arguments.data(), 3, 16, false);
  EXPECT_THAT(sums, ::testing::ElementsAre(19800, 19900, 20000, 20100));
  EXPECT_EQ(ticket, 0);
}

void sum_of_ranks(int* sums, const unsigned* threads_that_ask) {
  using Team = kernels::BlockTeam<64>;
  if (threadIdx.x < *threads_that_ask) sums[Team::rank()] = Team::sum(Team::rank());
}

TEST(Emulator, ATeamSumNeedsEveryThread) {
  std::vector<int> sums(64);
  unsigned asking = 64;
  const std::array<void*, 2> arguments{sums.data(), &asking};
  const auto run = [&] { run_blocks(enter<sum_of_ranks>, arguments.data(), 1, 64, false); };
  run();
  EXPECT_THAT(sums, ::testing::Each(63 * 64 / 2));
  asking = 32;
  EXPECT_THAT(error_of(run), HasSubstr("only some threads"));
}

}  // namespace
}  // namespace unseen::testing

#include <cmath>

#include "autograd/gradients.h"
#include "core/step.h"
#include "nn/layers.h"
#include "nn/optimiser.h"
#include "nn/schedule.h"
#include "nn/state_dict.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;

// θ starts at 1 and its gradient is always 2. The rate is 0.1.
double after_two_steps(const OptimiserSettings& settings, Group group = {}) {
  Weights weights(0), state(0);
  const Variable theta = Scope(weights).in(group).parameter("theta", {}, constant_init(1));
  const Optimiser optimiser(settings, weights.trained(), Scope(state));
  for (const int step : {0, 1}) Step([&] { optimiser.update({2.0}, 0.1, step); })();
  return theta.value().item();
}

TEST(Optimiser, FollowsItsRuleByHand) {
  // v = 2.5, θ = 0.75; v = 2.25 + 2.375, θ = 0.2875
  EXPECT_NEAR(after_two_steps({.weight_decay = 0.5}), 0.2875, 1e-6);
  // the steps are 2 + 0.9 · 2, and 2 + 0.9 · 3.8
  EXPECT_NEAR(after_two_steps({.nesterov = true, .weight_decay = 0}), 0.078, 1e-6);
  // a steady gradient gives steps of the rate itself, beside the decay: θ = 0.85, then 0.7075
  EXPECT_NEAR(after_two_steps({.kind = "adamw", .weight_decay = 0.5}), 0.7075, 1e-5);
  // v = 2, then 3.8, at half the rate
  EXPECT_NEAR(after_two_steps({.weight_decay = 0.5}, {.rate = 0.5, .decay = 0}), 0.71, 1e-6);
}

TEST(Schedule, CutsComeAtEpochs100And150AndScale) {
  const Schedule cuts;
  EXPECT_DOUBLE_EQ(cuts.at(100 * 391 - 1, 391, 200), 0.1);
  EXPECT_DOUBLE_EQ(cuts.at(100 * 391L, 391, 200), 0.01);
  EXPECT_DOUBLE_EQ(cuts.at(150 * 391L, 391, 200), 0.001);
  EXPECT_DOUBLE_EQ(cuts.at(0, 10, 1), 0.1);
  EXPECT_DOUBLE_EQ(cuts.at(5, 10, 1), 0.01);
}

TEST(Schedule, WarmUpMeetsTheCosine) {
  const Schedule cosine{.rate = 0.5, .kind = "cosine-by-epoch", .final_rate = 0.1, .warm_up = 0.5};
  EXPECT_DOUBLE_EQ(cosine.at(0, 10, 4), 0.001);
  EXPECT_DOUBLE_EQ(cosine.at(10, 10, 4), (0.001 + 0.3) / 2);
  EXPECT_DOUBLE_EQ(cosine.at(20, 10, 4), 0.3);
  EXPECT_DOUBLE_EQ(cosine.at(29, 10, 4), 0.3);
}

TEST(BatchNorm, RunningStatisticsAreUnbiasedAndIncludeTheOffset) {
  Weights weights(0);
  const BatchNorm norm(Scope(weights), 1);
  const Tensor x({2, 1}, {1, 3}), offset({1}, {10});
  Step([&] { norm(x, Mode::training(Random(0, "")), offset); })();
  const StateDict state = to_state_dict(weights);
  EXPECT_FLOAT_EQ(state.at("running_mean").values()[0], 1.2);
  EXPECT_FLOAT_EQ(state.at("running_var").values()[0], 0.9 + 0.1 * 2);
  EXPECT_THAT(state.at("num_batches_tracked").values(), ElementsAre(1));
  EXPECT_THAT(norm(x, Mode::evaluation(), offset).values()[0],
              FloatEq(9.8 / std::sqrt(1.1 + 1e-5)));
}

TEST(Dropout, KeepsTheMeanAndIsOffInEvaluation) {
  Weights weights(0);
  const Dropout dropout(Scope(weights) / "dropout", 0.2);
  const Tensor ones = Tensor::full({100000}, 1),
               kept = dropout(ones, Mode::training(Random(0, "")));
  EXPECT_NEAR(mean(kept == 0).item(), 0.2, 0.005);
  EXPECT_NEAR(mean(kept).item(), 1, 0.007);
  EXPECT_EQ(mean(dropout(ones, Mode::evaluation()) == 1).item(), 1);
}

TEST(StateDict, FiltersAreSavedInPyTorchsOrderAndComeBack) {
  Weights saved(0), loaded(1);
  const Variable filter = Scope(saved).parameter("weight", {1, 1, 2, 3}, constant_init(0));
  filter.upload(std::vector<float>{0, 1, 2, 10, 11, 12});
  const HostArray array = to_state_dict(saved).at("weight");
  EXPECT_EQ(array.shape, (Shape{1, 3, 1, 2}));
  EXPECT_THAT(array.values(), ElementsAre(0, 10, 1, 11, 2, 12));

  const ScratchDir dir;
  save_weights(saved, dir / "w.safetensors");
  const Variable again = Scope(loaded).parameter("weight", filter.shape(), constant_init(0));
  load_weights(loaded, dir / "w.safetensors");
  EXPECT_EQ(again.download(), filter.download());

  Scope(loaded).parameter("bias", {1}, constant_init(0));
  EXPECT_THAT(error_of([&] { load_weights(loaded, dir / "w.safetensors"); }),
              HasSubstr("bias is missing"));
}

TEST(Safetensors, EveryTruncationIsRefusedByName) {
  const std::string whole = encode_safetensors({{{"a", {"F16", {2}, {"\x00\x3C\x00\xC1", 4}}}}});
  EXPECT_THAT(decode_safetensors(whole, "f").arrays.at("a").values(), ElementsAre(1, -2.5));
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(error_of([&] { decode_safetensors(whole.substr(0, size), "f"); }),
                HasSubstr("f is not a sound safetensors file"));
}

}  // namespace
}  // namespace unseen::testing

// What must hold for every registered loss.
#include "tests/losses/fixture.h"

namespace unseen::testing {
namespace {

class EveryLoss : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Losses, EveryLoss, ::testing::ValuesIn(Registry<LossEntry>::names()),
                         [](const auto& test) { return test.param; });

TEST_P(EveryLoss, GradientMatchesFiniteDifferences) {
  Options few_candidates(Options::Given{{"draws", {"12"}}});  // NPOS's 600 would take a minute
  Rehearsal rehearsal(make_loss(GetParam(), few_candidates));
  rehearsal.run_to(kShareBeforeChecks);
  for (const BatchKind& kind : batch_kinds()) {
    const std::vector<GradientCheck> checks = check_gradients(rehearsal, rehearsal.specimen(kind));
    EXPECT_FALSE(checks.empty());
    for (const GradientCheck& check : checks)
      EXPECT_TRUE(check.passes()) << kind.name << ", " << check.source << ": "
                                  << check.running_error << " as it runs, " << check.autograd_error
                                  << " by autograd";
  }
}

// Cross-entropy alone, with another method's recipe and outliers.
struct OnlyTheRecipe : Loss {
  std::unique_ptr<Loss> other;

  explicit OnlyTheRecipe(const std::string& name) : other(loss_named(name)) {}
  void adjust(Recipe& recipe) const override { other->adjust(recipe); }
  Tensor operator()(const Pass& pass) const override { return pass.cross_entropy(); }
};

TEST_P(EveryLoss, MovesTheNetworkOtherwiseThanCrossEntropy) {
  Rehearsal method(loss_named(GetParam())), plain(std::make_unique<OnlyTheRecipe>(GetParam()));
  const Tensor start = evaluate(plain.weights().front().variable);
  method.run_to(1);
  plain.run_to(1);
  EXPECT_NO_THROW(method.trainer().monitor().read()) << "the loss was not finite";
  if (GetParam() == "ce")
    EXPECT_EQ(distance(method, plain), 0);
  else
    EXPECT_GT(distance(method, plain), 1e-3 * distance(plain.weights().front().variable, start));
}

TEST_P(EveryLoss, ResumesToTheSameBits) {
  Rehearsal whole(loss_named(GetParam())), resumed(loss_named(GetParam()));
  whole.run_to(0.55);
  resumed.trainer().restore(whole.trainer().snapshot(), "the snapshot");
  whole.run_to(1);
  resumed.run_to(1);
  const StateDict expected = whole.trainer().snapshot();
  for (const auto& [name, array] : resumed.trainer().snapshot())
    EXPECT_TRUE(array.bytes == expected.at(name).bytes) << name;
}

}  // namespace
}  // namespace unseen::testing

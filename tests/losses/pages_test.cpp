// The manual's example and tables, and the command that it starts from.
#include <cmath>

#include "tests/losses/fixture.h"

namespace unseen::testing {
namespace {

// Tests run from the root of the repository.
TEST(LossPages, TheExampleIsTheFileThatIsCompiled) {
  EXPECT_THAT(read_file("docs/write-a-loss.md"),
              HasSubstr("```cpp\n" + read_file("examples/focal.cpp") + "```\n"));
  expect_formula("focal", {}, [](const Known& b) {
    return mean_over(0, b.rows, [&](int64_t i) {
      return -std::pow(1 - b.p(i, b.y[i]), 2) * b.log_p(i, b.y[i]);
    });
  });
}

TEST(LossPages, EveryReadingIsExplained) {
  const std::string page = read_file("docs/readings.md");
  for (const std::string& name : Registry<LossEntry>::names()) {
    Recipe recipe;
    loss_named(name)->adjust(recipe);
    Options none;
    recipe.read(none);
    for (const std::string& label : recipe.readings)
      EXPECT_NE(page.find("`" + label + "`"), std::string::npos) << name << ": " << label;
  }
}

TEST(Gradcheck, PrintsTheThreeGradients) {
  const Outcome outcome = run_unseen({"gradcheck", "ce+0.5*oe", "--device", "cpu"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex(
                               "as it runs +autograd +finite differences\nlogits\\[0, 0\\]"));
  EXPECT_THAT(run_unseen({"gradcheck"}).err, HasSubstr("a loss is needed"));
}

TEST(Gradcheck, CatchesAWrongDerivation) {
  struct OffByAThousandth : Loss {
    Tensor term(const Pass& pass) const override {
      return with_gradient(sum(square(pass.logits())), pass.logits(), 2.002 * pass.logits());
    }
  };
  const Rehearsal rehearsal(std::make_unique<OffByAThousandth>());
  const GradientCheck check = check_gradients(rehearsal, rehearsal.specimen({})).at(0);
  EXPECT_FALSE(check.passes());
  EXPECT_LT(check.autograd_error, GradientCheck::kAutogradLimit);
}

}  // namespace
}  // namespace unseen::testing

#include "autograd/finite_differences.h"
#include "autograd/gradients.h"
#include "core/portable/basics.h"
#include "core/random.h"
#include "core/reference/exact.h"
#include "tests/core/op_cases.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

using ::testing::ElementsAre;

class EveryOp : public ::testing::TestWithParam<OpCase> {};
class SmallOp : public EveryOp {};

std::vector<OpCase> small_cases() {
  std::vector<OpCase> cases = op_cases();
  std::erase_if(cases, [](const OpCase& op) { return !op.has_finite_differences; });
  return cases;
}

INSTANTIATE_TEST_SUITE_P(Ops, EveryOp, ::testing::ValuesIn(op_cases()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Ops, SmallOp, ::testing::ValuesIn(small_cases()),
                         ::testing::PrintToStringParamName());

TEST_P(SmallOp, GradientMatchesFiniteDifferences) {
  const Tensors inputs = GetParam().make_inputs();
  const Tensor loss = GetParam().loss(inputs);
  for (const Tensor& input : inputs)
    EXPECT_LT(relative_error(exact_values(gradient(loss, input)), finite_differences(loss, input)),
              1e-6);
}

TEST_P(EveryOp, UnfusedMatchesTheReference) { expect_exact_values({GetParam()}, {.fuse = false}); }

TEST_P(EveryOp, FusedMatchesTheReference) { expect_exact_values({GetParam()}, {}); }

TEST_P(EveryOp, FusedGivesTheSameBitsAsUnfused) {
  const Tensors outputs = GetParam().outputs(GetParam().make_inputs());
  const Tensors fused = evaluate(outputs), unfused = evaluate(outputs, {.fuse = false});
  for (size_t i = 0; i < outputs.size(); ++i) EXPECT_EQ(fused[i].values(), unfused[i].values());
}

TEST_P(EveryOp, Bf16StaysNearTheReference) {
  if (current_device()->traits().fastest_precision != Precision::bf16)
    GTEST_SKIP() << "this processor or build has no bf16";
  expect_exact_values({GetParam()}, {.precision = Precision::bf16});
}

// The CPU's convolutions cut their work by the number of threads.
TEST(Ops, ConvolutionsAreRightWithAnyNumberOfThreads) {
  const UseDevice use(open_device("cpu"));
  std::vector<OpCase> cases = op_cases();
  std::erase_if(cases, [](const OpCase& op) { return !op.name.starts_with("conv"); });
  const Facts usual = current_device()->choices();
  for (const int threads : {3, 4, 40}) {
    current_device()->pin({{"threads", std::to_string(several_threads(threads))}});
    expect_exact_values(cases, {});
  }
  current_device()->pin(usual);
}

// Outside training, the CPU takes larger tiles.
TEST(Ops, ConvolutionsAreRightWithoutTheirGradients) {
  for (const OpCase& op : op_cases()) {
    if (!op.convolves()) continue;
    const Tensor result = op.compute(op.make_inputs());
    EXPECT_LT(relative_error(evaluate(result), exact_values(result)), 1e-5) << op;
  }
}

TEST(Ops, SelectionAgreesWithSorting) { expect_selections_as_by_sorting(); }

// The reference shares its definitions with the engine, so these are worked by hand.
TEST(Ops, KnownValues) {
  const Tensor x({2, 3}, {1, 5, 3, 4, 2, 6});
  EXPECT_THAT(transpose(x).values(), ElementsAre(1, 4, 5, 2, 3, 6));
  EXPECT_THAT(sum(x, {0}).values(), ElementsAre(5, 7, 9));
  EXPECT_THAT(argmax(x).integer_values(), ElementsAre(1, 2));
  EXPECT_THAT(kth_smallest(x - 4, 2).values(), ElementsAre(-1, 0));
  EXPECT_THAT(matmul(x, transpose(x)).values(), ElementsAre(35, 32, 32, 56));
  EXPECT_THAT(concat({x, slice(x, 1, 0, 3, 2)}, 1).values(),
              ElementsAre(1, 5, 3, 1, 3, 4, 2, 6, 4, 6));
  EXPECT_THAT(gather(x, {1, arange(5) - 1}).values(), ElementsAre(0, 4, 2, 6, 0));
  EXPECT_THAT(((arange(4) - 2) % 3).integer_values(), ElementsAre(1, 2, 0, 1));

  const Tensor image = reshape(x, {1, 2, 3, 1});
  EXPECT_THAT(conv2d(image, Tensor({1, 1, 2, 1}, {1, 10})).values(), ElementsAre(51, 35, 24, 62));
  EXPECT_THAT(max_pool(-image, {3, 2, 1}).values(), ElementsAre(-1, -2));
  EXPECT_THAT(average_pool(image).values(), ElementsAre(3));
}

TEST(Ops, CholeskyGivesKnownFactors) {
  EXPECT_THAT(cholesky(Tensor({3, 3}, {4, 12, -16, 12, 37, -43, -16, -43, 105})).values(),
              ElementsAre(2, 6, -8, 0, 1, 5, 0, 0, 4));
  EXPECT_THAT(cholesky(Tensor({3, 3}, {4, 2, 0, 2, 1, 0, 0, 0, 16})).values(),
              ElementsAre(2, 1, 0, 0, 0, 0, 0, 0, 4));
  const Tensor x = Random(0, "rows").normal({60, 21}), a = matmul(transpose(x), x), u = cholesky(a);
  EXPECT_LT(relative_error(matmul(transpose(u), u), exact_values(a)), 1e-6);
}

TEST(Ops, TiedPixelsGiveThePoolsGradientToTheFirst) {
  const Tensor x({1, 2, 2, 1}, {0, 7, 7, 7});
  EXPECT_THAT(gradient(sum(max_pool(x)), x).values(), ElementsAre(0, 1, 0, 0));
}

TEST(Ops, BatchNormSurvivesAMeanFarFromZero) {
  const Tensor x({4, 1}, {10000, 10001, 10002, 10003});
  const Tensor one({1}, {1});
  EXPECT_FLOAT_EQ(batch_norm(x, one, one, 0).variance.item(), 1.25);
}

TEST(Ops, NanComesThroughReluAndMax) {
  const Tensor x({3}, {1, NAN, 2});
  EXPECT_THAT(is_finite(relu(x)).values(), ElementsAre(1, 0, 1));
  EXPECT_TRUE(std::isnan(row_max(x).item()));
}

TEST(Ops, ShapeErrorsNameTheOpAndBothShapes) {
  const Tensor a = Tensor::full({2, 3}, 1), b = Tensor::full({4, 5}, 1);
  EXPECT_EQ(error_of([&] { a + b; }), "add: the shapes [2, 3] and [4, 5] do not broadcast");
  EXPECT_EQ(error_of([&] { matmul(a, b); }),
            "matmul: the shapes [2, 3] and [4, 5] do not multiply");
  EXPECT_EQ(error_of([&] { reshape(a, {4, -1}); }), "reshape: [2, 3] does not fit [4, -1]");
  EXPECT_THAT(error_of([&] { concat({a, b}); }), HasSubstr("concat: the shapes [2, 3] and [4, 5]"));
}

TEST(Random, PhiloxGivesThePublishedAnswers) {
  EXPECT_EQ(portable::philox(0, 0, 0), 0xff1dae59U);
  EXPECT_EQ(portable::philox(0x13198a2e, 0x243f6a88, 0x85a308d3), 0xdd7ce038U);
}

TEST(Random, DrawsHaveTheRightMomentsAndAreIndependent) {
  Random random(0, "test");
  const Tensor a = random.normal({200000}), b = random.normal({200000});
  const Tensor later = Random(0, "test", 1).normal({200000});
  constexpr double kFourSigma = 0.013;
  EXPECT_NEAR(mean(a).item(), 0, kFourSigma);
  EXPECT_NEAR(mean(square(a)).item(), 1, kFourSigma);
  EXPECT_NEAR(mean(a * b).item(), 0, kFourSigma);
  EXPECT_NEAR(mean(a * later).item(), 0, kFourSigma);
  EXPECT_THAT(random.permutation(4).integer_values(), ::testing::UnorderedElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace unseen::testing

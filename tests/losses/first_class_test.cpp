// The losses that derive their own gradients, against their formulas in double precision.
#include <cmath>

#include "losses/parts/beta.h"
#include "tests/losses/fixture.h"

namespace unseen::testing {
namespace {

double entropy(const Known& b, int64_t i) {
  return -sum_over(0, b.classes, [&](int64_t k) { return b.p(i, k) * b.log_p(i, k); });
}

double against_uniform(const Known& b, int64_t i) {
  return -mean_over(0, b.classes, [&](int64_t k) { return b.log_p(i, k); });
}

TEST(Losses, CrossEntropy) { expect_formula("ce", {}, &Known::cross_entropy); }

TEST(Losses, SaIsEquation24) {
  expect_formula("sa", {}, [](const Known& b) {
    return b.cross_entropy() - 0.2 * mean_over(0, b.rows, [&](int64_t i) {
                                 return sum_over(0, b.classes, [&](int64_t k) {
                                   return (b.prior[k] - b.p(i, k)) * b.log_p(i, k);
                                 });
                               });
  });
}

TEST(Losses, SaWeighsItsTwoPartsApart) {
  for (const double alpha : {0.1, 0.0})
    expect_formula(
        "sa", {{"alpha", {std::to_string(alpha)}}, {"sigma", {"0.5"}}}, [=](const Known& b) {
          return b.cross_entropy() + mean_over(0, b.rows, [&](int64_t i) {
                   const double u = -sum_over(
                       0, b.classes, [&](int64_t k) { return b.prior[k] * b.log_p(i, k); });
                   return alpha * u - 0.5 * entropy(b, i);
                 });
        });
}

TEST(Losses, SaOnARowWorkedByHand) {
  const Rehearsal rehearsal(loss_named("sa"), {.classes = 3});
  const Specimen row{{.labels = Tensor::integers({1}, {0})},
                     {.logits = Tensor({1, 3}, {2, 0, -1})}};
  const Tensor loss = rehearsal.with_pass(row, [&](const Pass& pass) {
    Context balanced = pass.context;
    balanced.prior = 1.0 / 3;
    return rehearsal.method()({pass.batch, pass.outputs, pass.mode, balanced});
  });
  EXPECT_NEAR(loss.item(), 0.169846 + 0.2 * 1.312246, 1e-6);
}

TEST(Losses, SaWithAlphaZeroIsCrossEntropy) {
  const Rehearsal rehearsal(loss_named("sa", {{"alpha", {"0"}}}));
  const Specimen specimen = rehearsal.specimen({});
  const Tensor sa = rehearsal.loss(specimen),
               ce = rehearsal.with_pass(specimen, &Pass::cross_entropy);
  EXPECT_EQ(sa.item(), ce.item());
  EXPECT_EQ(distance(gradient(sa, specimen.outputs.logits), gradient(ce, specimen.outputs.logits)),
            0);
}

// With α = 0 the outliers can reach the weights only through statistics that they share.
TEST(Losses, OutliersAndLabelledImagesShareOneBatchNormPass) {
  Rehearsal sa(loss_named("sa", {{"alpha", {"0"}}})), ce(loss_named("ce"));
  sa.trainer().advance();
  ce.trainer().advance();
  EXPECT_EQ(weight_named(sa, "layers.0.1.num_batches_tracked").value().item(), 1);
  EXPECT_GT(distance(sa, ce), 1e-4);
}

TEST(Losses, MsmiIsEquation8) {
  expect_formula("msmi", {}, [](const Known& b) {
    return b.cross_entropy() -
           0.25 * mean_over(0, b.rows, [&](int64_t i) { return entropy(b, i); });
  });
}

TEST(Losses, MbceIsEquation17) {
  for (const int sign : {-1, 1})
    expect_formula(
        "mbce", {{"mbce-sign", {sign < 0 ? "printed" : "textbook"}}}, [=](const Known& b) {
          const auto D = [&](int64_t i, int64_t k) { return 1 / (1 + std::exp(-b.log_p(i, k))); };
          const double positives =
              mean_over(0, b.labelled, [&](int64_t i) { return std::log(D(i, b.y[i])); });
          const double negatives = mean_over(0, b.rows, [&](int64_t i) {
            return sum_over(0, b.classes,
                            [&](int64_t k) { return b.prior[k] * std::log(1 - D(i, k)); });
          });
          return -(positives + sign * negatives);
        });
}

TEST(Losses, OutlierExposure) {
  expect_formula("oe", {}, [](const Known& b) {
    return b.cross_entropy() +
           0.5 * mean_over(b.labelled, b.rows, [&](int64_t i) { return against_uniform(b, i); });
  });
}

TEST(Losses, LabelSmoothing) {
  expect_formula("ls", {}, [](const Known& b) {
    return 0.9 * b.cross_entropy() +
           0.1 * mean_over(0, b.rows, [&](int64_t i) { return against_uniform(b, i); });
  });
}

TEST(Losses, MixupIsCrossEntropyAgainstTheMixedLabels) {
  expect_formula("mixup", {}, [](const Known& b) {
    const Matrix t = matrix_of(b.specimen.batch.targets);
    return mean_over(0, b.rows, [&](int64_t i) {
      return -sum_over(0, b.classes, [&](int64_t k) { return t(i, k) * b.log_p(i, k); });
    });
  });
}

// Image i has the value 1 in place i, like its label, so the two must be mixed to the same numbers.
TEST(Losses, MixupMixesImagesAndLabelsAlikeAndLeavesOutliersAlone) {
  const Rehearsal rehearsal(loss_named("mixup"), {.classes = 12});
  Random random(1, "test");
  Batch batch{reshape(eye(12), {12, 2, 2, 3}), arange(10)};
  rehearsal.method().shape(batch, rehearsal.trainer().context(random));
  const Tensor images = reshape(batch.images, {12, 12});
  EXPECT_EQ(distance(batch.labelled(images), batch.targets), 0);
  EXPECT_EQ(distance(batch.outliers(images), rows_from(eye(12), 10)), 0);
  EXPECT_GT(distance(images, eye(12)), 0.01);
  EXPECT_LT(distance(row_sum(images), 1), 1e-6);
  EXPECT_LT(distance(sum(images, {0}), 1), 1e-6);
}

TEST(Losses, BetaDrawsHaveTheRightMoments) {
  constexpr int kDraws = 20000;
  for (const auto& shapes : {std::pair{1.0, 1.0}, {0.1, 1.0}, {0.2, 0.2}, {5.0, 2.0}}) {
    const double a = shapes.first, b = shapes.second;
    const Variable step = Variable::zeros({}, DType::i32), totals = Variable::zeros({2});
    const Step draw([&] {
      Random random(0, "test", step);
      const Tensor x = draw_beta(random, a, b);
      totals.assign(totals + where(arange(2), square(x), x));
      step.assign(step + 1);
    });
    for (int i = 0; i < kDraws; ++i) draw();
    const std::vector<float> moments = (totals / kDraws).values();
    const double four_sigma = 4 * 0.5 / std::sqrt(kDraws);
    EXPECT_NEAR(moments[0], a / (a + b), four_sigma);
    EXPECT_NEAR(moments[1], a * (a + 1) / ((a + b) * (a + b + 1)), four_sigma);
  }
}

}  // namespace
}  // namespace unseen::testing

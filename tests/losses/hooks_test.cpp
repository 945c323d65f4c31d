// What methods do besides stating a loss: to the batch, to the gradient, between steps and at the
// end.
#include <cmath>

#include "detect/linear_algebra.h"
#include "tests/losses/fixture.h"

namespace unseen::testing {
namespace {

Tensor confidence(const Rehearsal& rehearsal, const Tensor& pixels) {
  return row_max(softmax(rehearsal.network()(pixels, Mode::evaluation()).logits));
}

// The batch that a specimen is shaped from.
Batch drawn_batch(const Rehearsal& rehearsal) {
  return rehearsal.trainer().draw_batch(6, Random(0, "specimen").fork("augment"));
}

TEST(Losses, AcetFindsMoreConfidentImagesWithinItsRadius) {
  Rehearsal rehearsal(loss_named("acet", {{"acet-radius", {"0.05"}}, {"acet-steps", {"10"}}}));
  rehearsal.run_to(0.5);
  const Batch before = drawn_batch(rehearsal), after = rehearsal.specimen({}).batch;
  const Tensor seeds = before.outliers(before.images), found = after.outliers(after.images);
  EXPECT_EQ(distance(before.labelled(before.images), after.labelled(after.images)), 0);
  EXPECT_NEAR(distance(found, seeds), 0.05, 1e-6);
  EXPECT_LE(distance(found, 0.5), 0.5);
  EXPECT_EQ(mean(confidence(rehearsal, found) > confidence(rehearsal, seeds)).item(), 1);
  EXPECT_EQ(weight_named(rehearsal, "layers.0.1.num_batches_tracked").value().item(),
            rehearsal.trainer().session().step);
}

TEST(Losses, FigStartsFromTheBaselineAndGeneratesImagesThatItIsSureOf) {
  Rehearsal rehearsal(loss_named("fig", {{"fig-iterations", {"300"}}, {"fig-stock", {"4"}}}));
  const Session& session = rehearsal.trainer().session();
  EXPECT_EQ(distance(rehearsal.weights().front().variable,
                     session.baseline->weights().all().front().variable),
            0);
  rehearsal.method().before_step(session);
  const Tensor images = reshape(weight_named(rehearsal, "method.images"), {4, 8, 8, 3});
  EXPECT_LE(distance(images, 0), 1);
  EXPECT_EQ(mean(confidence(rehearsal, rehearsal.network().to_pixels(images)) > 0.9).item(), 1);
}

TEST(Losses, GodinChoosesTheShiftThatRaisesItsScoreMost) {
  Rehearsal rehearsal(loss_named("godin", {{"godin-shifts", {"0", "0.005", "0.001"}}}));
  rehearsal.run_to(0.5);
  const Specimen specimen = rehearsal.specimen({});
  const auto score = [&] {
    return evaluate(rehearsal.method().own_score(rehearsal.network(), specimen.batch.images));
  };
  const Tensor h = rehearsal.network()(specimen.batch.images, Mode::evaluation()).feature;
  const Tensor unshifted = score();
  EXPECT_LT(
      distance(unshifted,
               row_max(matmul(unit(h), transpose(unit(weight_named(rehearsal, "cosine.weight")))))),
      1e-6);
  rehearsal.trainer().finish();
  EXPECT_FLOAT_EQ(weight_named(rehearsal, "shift").value().item(), 0.005);
  EXPECT_EQ(mean(score() > unshifted).item(), 1);
}

// Four classes fall into two groups, and "others" has what a group's classes leave.
TEST(Losses, MosScoresByTheLeastProbabilityOfOthers) {
  Rehearsal rehearsal(loss_named("mos"));
  rehearsal.run_to(0.5);
  const Tensor images = rehearsal.specimen({}).batch.images;
  const Tensor p = exp(rehearsal.network()(images, Mode::evaluation()).logits);
  const Tensor others = 1 - sum(reshape(p, {-1, 2, 2}), {2});
  EXPECT_LT(distance(rehearsal.method().own_score(rehearsal.network(), images), -min(others, {1})),
            1e-6);
}

TEST(Losses, MosRefusesGroupsThatCannotWork) {
  const auto error_with = [](const Words& groups) {
    return error_of(
        [&] { const Rehearsal rehearsal(loss_named("mos", {{"mos-groups", groups}})); });
  };
  EXPECT_EQ(error_with({"a", "b"}), "--mos-groups has 2 names for 4 classes");
  EXPECT_THAT(error_with({"a", "a", "a", "a"}), HasSubstr("at least two groups"));
}

TEST(Losses, KerhrmSplitsTheImagesAfreshBetweenRoundsOnly) {
  Rehearsal rehearsal(loss_named("kerhrm", {{"kerhrm-rounds", {"2"}}}));
  const Variable environment = weight_named(rehearsal, "method.environment");
  const std::vector<int32_t> halves = environment.value().integer_values();
  EXPECT_EQ(sum(environment).item(), halves.size() / 2);
  rehearsal.run_to(0.5);
  EXPECT_EQ(environment.value().integer_values(), halves);
  rehearsal.trainer().advance();
  EXPECT_NE(environment.value().integer_values(), halves);
  EXPECT_NEAR(mean(environment).item(), 0.5, 0.4);
}

// For L = Σ θ⁴ / 4 the gradient is θ³, so the four passes can be followed by hand.
TEST(Losses, GamCombinesFourGradientsAndRestoresTheWeights) {
  const Rehearsal rehearsal(loss_named("gam"));
  const std::vector<Variable> parts{Variable::holding(Tensor({2}, {1, -0.5})),
                                    Variable::holding(Tensor({1}, {0.75}))};
  const Variable found = Variable::zeros({3});
  std::vector<bool> updates;
  Step([&] {
    Random random(0, "test");
    Context context{rehearsal.network(), parts, random};
    context.differentiate = [&](const Batch&, const Mode& mode) {
      updates.push_back(mode.updates_statistics);
      const Tensor loss = sum(square(square(concat({parts[0], parts[1]})))) / 4;
      return Descent{loss, {}, gradients(loss, {parts[0], parts[1]})};
    };
    found.assign(concat(rehearsal.method().descend({}, context).gradients));
  })();

  const auto add = [](double a, Vector x, double b, const Vector& y) {
    for (size_t i = 0; i < x.size(); ++i) x[i] = a * x[i] + b * y[i];
    return x;
  };
  const auto slope = [](Vector x) {
    for (double& value : x) value = std::pow(value, 3);
    return x;
  };
  const Vector theta{1, -0.5, 0.75}, g0 = slope(theta),
                                     g1 = slope(add(1, theta, 0.03 / norm(g0), g0));
  const Vector change = add(1, g1, -1, g0), far = add(1, theta, 0.2 / norm(change), change);
  const Vector g2 = slope(far), g3 = slope(add(1, far, 0.03 / norm(g2), g2));
  const Vector A = add(0.1, g1, 0.9, g3), B = add(1, g0, 0.9, g2);
  const Vector expected = add(1, A, -0.05, add(1, B, -dot(A, B) / dot(A, A), A));
  EXPECT_THAT(matrix_of(found).values, ::testing::Pointwise(::testing::DoubleNear(1e-5), expected));
  EXPECT_EQ(matrix_of(concat({parts[0], parts[1]})).values, theta);
  EXPECT_THAT(updates, ::testing::ElementsAre(true, false, false, false));
}

TEST(Losses, DannTurnsTheHeadsGradientRound) {
  Rehearsal rehearsal(loss_named("dann"));
  rehearsal.run_to(0.1);
  const Specimen specimen = rehearsal.specimen({});
  const Tensor slope = evaluate(gradient(rehearsal.loss(specimen), specimen.outputs.feature));
  const auto loss_at = [&](double along) {
    Specimen moved = specimen;
    moved.outputs.feature = specimen.outputs.feature + along * slope;
    return rehearsal.loss(moved).item();
  };
  // The true gradient is −slope / λ.
  const double lambda = 2 / (1 + std::exp(-1)) - 1, expected = -sum(square(slope)).item() / lambda;
  EXPECT_NEAR((loss_at(0.01) - loss_at(-0.01)) / 0.02, expected, 0.02 * -expected);
}

TEST(Losses, GnAddsItsNoiseInNormalisedUnits) {
  const Rehearsal rehearsal(loss_named("gn"));
  const Network& network = rehearsal.network();
  const Tensor noise = network.normalise(rehearsal.specimen({}).batch.images) -
                       network.normalise(drawn_batch(rehearsal).images);
  EXPECT_NEAR(std::sqrt(mean(square(noise)).item()), 0.1, 0.4 / std::sqrt(2 * noise.count()));
}

TEST(Losses, T2fnormScoresTheUnnormalisedFeatureOverTau) {
  const Rehearsal rehearsal(loss_named("t2fnorm"));
  const Tensor h = rehearsal.specimen({}).outputs.feature;
  const Tensor expected = evaluate(rehearsal.network().head(h / 0.1, {}));
  rehearsal.trainer().finish();
  EXPECT_LT(distance(rehearsal.network().head(h, {}), expected), 1e-5);
}

TEST(Losses, OutlierTermsVanishWithoutOutliers) {
  for (const char* name : {"oe", "acet"}) {
    const Rehearsal rehearsal(loss_named(name));
    const Specimen alone{{.labels = arange(2)}, {.logits = eye(2)}};
    EXPECT_EQ(rehearsal.loss(alone).item(),
              rehearsal.with_pass(alone, &Pass::cross_entropy).item());
  }
}

}  // namespace
}  // namespace unseen::testing

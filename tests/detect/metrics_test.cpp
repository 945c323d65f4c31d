#include "detect/metrics.h"

#include <cmath>
#include <numeric>
#include <random>

#include "detect/statistics.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

Scores one_to(int last) {
  Scores scores(last);
  std::iota(scores.begin(), scores.end(), 1);
  return scores;
}

Scores negated(Scores scores) {
  for (double& score : scores) score = -score;
  return scores;
}

Scores few_high_outliers() {
  Scores ood(18, 0.0);
  ood.insert(ood.end(), {10.5, 15.5});
  return ood;
}

TEST(Metrics, TheTwoFpr95ConventionsDiffer) {
  const Detection found = measure_detection(one_to(20), few_high_outliers());
  EXPECT_DOUBLE_EQ(found.auroc, 93.75);
  EXPECT_DOUBLE_EQ(found.fpr95, 10);
  EXPECT_DOUBLE_EQ(found.fpr95_openood, 50);
  EXPECT_DOUBLE_EQ(found.detection_error, 5);
  EXPECT_EQ(acceptance_threshold(one_to(20)), 2);
}

TEST(Metrics, EqualScoresGiveChance) {
  const Detection found = measure_detection(Scores(90, 1.0), Scores(10, 1.0));
  EXPECT_DOUBLE_EQ(found.auroc, 50);
  EXPECT_DOUBLE_EQ(found.aupr_in, 90);
  EXPECT_DOUBLE_EQ(found.aupr_out, 10);
  EXPECT_DOUBLE_EQ(found.fpr95, 100);
  EXPECT_DOUBLE_EQ(found.fpr95_openood, 100);
}

TEST(Metrics, LargeScoresAreNotSquashedIntoTies) {
  EXPECT_DOUBLE_EQ(measure_detection(Scores{40, 30}, Scores{25, 20}).auroc, 100);
  EXPECT_DOUBLE_EQ(measure_detection(Scores{INFINITY}, Scores{1e308, -INFINITY}).auroc, 100);
}

TEST(Metrics, NegatedScoresAreNotFlippedBack) {
  EXPECT_DOUBLE_EQ(measure_detection(negated(one_to(20)), negated(few_high_outliers())).auroc,
                   6.25);
}

TEST(Metrics, BadScoresAreNamed) {
  EXPECT_EQ(error_of([] { measure_detection(Scores{1}, Scores{1, 2, NAN}); }),
            "OOD: the score in row 3 is NaN");
  EXPECT_EQ(error_of([] { measure_detection({}, Scores{1}); }), "ID: there are no scores");
}

double share_at_least(const Scores& scores, double threshold) {
  return 1.0 * std::ranges::count_if(scores, [&](double s) { return s >= threshold; }) /
         scores.size();
}

TEST(Metrics, AgreeWithTheirDefinitionsOnTiedScores) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    Scores id(1 + random() % 60), ood(1 + random() % 60);
    for (double& score : id) score = 3 + random() % 12;
    for (double& score : ood) score = random() % 12;
    double wins = 0, precision = 0;
    for (const double a : id) {
      for (const double b : ood) wins += a > b ? 1 : a == b ? 0.5 : 0;
      const double hits = share_at_least(id, a) * id.size();
      precision += hits / (hits + share_at_least(ood, a) * ood.size());
    }
    const Detection found = measure_detection(id, ood);
    EXPECT_NEAR(found.auroc, 100 * wins / id.size() / ood.size(), 1e-9);
    EXPECT_NEAR(found.aupr_in, 100 * precision / id.size(), 1e-9);
    EXPECT_NEAR(found.fpr95, 100 * share_at_least(ood, acceptance_threshold(id)), 1e-9);
    const Detection mirrored = measure_detection(negated(ood), negated(id));
    EXPECT_NEAR(found.aupr_out, mirrored.aupr_in, 1e-9);
    EXPECT_NEAR(found.fpr95_openood, mirrored.fpr95, 1e-9);
  }
}

TEST(Metrics, RocCurveKeepsItsEndsWhenThinned) {
  EXPECT_EQ(roc_curve(one_to(20), few_high_outliers()).size(), 24U);
  const std::vector<RocPoint> curve = roc_curve(one_to(1000), one_to(700), 50);
  EXPECT_LE(curve.size(), 50U);
  EXPECT_GE(curve.size(), 45U);
  EXPECT_EQ(curve.front().id_accepted, 0);
  EXPECT_EQ(curve.back().ood_accepted, 100);
}

// Two samples of n from one distribution have an AUROC of deviation √((2n + 1) / 12) / n.
TEST(Metrics, BootstrapIntervalHasTheWidthThatTheoryGives) {
  const auto [low, high] = bootstrap_detection(one_to(400), one_to(400), 2000);
  const double half_width = 100 * 1.96 * std::sqrt(801 / 12.0) / 400;
  EXPECT_NEAR(low.auroc, 50 - half_width, 0.4);
  EXPECT_NEAR(high.auroc, 50 + half_width, 0.4);
}

TEST(Metrics, ClassificationFigures) {
  const Predictions predicted{{0, 1, 1, 2}, {1.0, 0.95, 0.5, 0.5}};
  const std::vector<int32_t> labels{0, 0, 1, 2};
  EXPECT_DOUBLE_EQ(accuracy(predicted, labels), 75);
  EXPECT_DOUBLE_EQ(calibration_error(predicted, labels), 100 * (0.95 + 1.0) / 4);
  EXPECT_DOUBLE_EQ(risk_coverage_area(predicted.confidence, predicted, labels),
                   100 * (0 + 1 / 2.0 + 1 / 3.0 + 1 / 4.0) / 4);
  EXPECT_DOUBLE_EQ(risk_coverage_area(Scores(4, 1.0), predicted, labels), 25);
}

TEST(Statistics, PercentileAndSpread) {
  EXPECT_DOUBLE_EQ(percentile({4, 1, 3, 2}, 50), 2.5);
  EXPECT_DOUBLE_EQ(percentile({4, 1, 3, 2}, 100), 4);
  EXPECT_DOUBLE_EQ(mean_and_spread(Scores{1, 2, 3}).deviation, 1);
}

// Student's sleep data, and the closed forms for one and two degrees of freedom.
TEST(Statistics, PairedTest) {
  const Scores first{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
  const Scores second{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
  EXPECT_NEAR(paired_test(first, second).p_value, 0.002833, 1e-6);
  EXPECT_NEAR(paired_test(Scores{0, 2}, Scores{0, 0}).p_value, 0.5, 1e-12);
  EXPECT_NEAR(paired_test(Scores{1, 2, 3}, Scores(3)).p_value, 1 - std::sqrt(12 / 14.0), 1e-12);
  EXPECT_EQ(paired_test(first, first).p_value, 1);
}

}  // namespace
}  // namespace unseen::testing

// Kernelized Heterogeneous Risk Minimisation (Liu et al., 2021), adapted to the last layer's
// kernel.
//
// It finds its own environments, in rounds. What the classifier does not use of the feature should
// be what varies between them. So it fits one linear regression to the labels in each environment,
// on that part alone, and moves each image to the regression that fits it better. Between rounds:
//
//   penalty = (mean q in the first environment − mean q in the second)²
//
// with the slope q of parts/invariance.h.
#include <algorithm>
#include <numeric>

#include "detect/linear_algebra.h"
#include "losses/parts/invariance.h"
#include "models/image_pass.h"

namespace unseen {
namespace {

using Split = std::vector<int32_t>;

constexpr int kAlternations = 10;
constexpr double kLeastShare = 0.1;
// With fewer images than this for each component, a regression would fit whatever it was given.
constexpr int64_t kImagesPerComponent = 8;

Matrix clean_features(const Session& session) {
  const Network& network = session.network;
  ImagePass pass(
      [&](const Tensor& pixels) { return Tensors{network(pixels, Mode::evaluation()).feature}; },
      network.problem().normalisation, session.options);
  return to_double(
      {session.training_set.count, network.width(), std::move(pass(session.training_set)[0])});
}

// The leading principal components of the part of h that W ignores, and then a constant 1.
Matrix unused_components(const Matrix& h, const Matrix& W, int64_t most) {
  Matrix ignored = product(pseudo_inverse(W), W);  // P = I − W⁺ W
  for (int64_t i = 0; i < ignored.rows; ++i)
    for (int64_t j = 0; j < ignored.rows; ++j) ignored(i, j) = (i == j ? 1 : 0) - ignored(i, j);
  const Matrix C = covariance(h);
  const Eigenbasis basis = symmetric_eigenbasis(product(product(ignored, C), ignored));

  const double rounding = 1e-10 * norm(C.values);
  const int64_t count = std::min<int64_t>(
      most, std::ranges::count_if(basis.values, [&](double v) { return v > rounding; }));
  Matrix axes = basis.vectors.slice(0, count);
  axes.append(Vector(h.columns));
  Matrix x = row_products(subtract_from_rows(h, column_means(h)), axes);
  for (int64_t i = 0; i < x.rows; ++i) x(i, count) = 1;
  return x;
}

// What a ridge regression of y on x, fitted to one environment, predicts for every row.
Matrix predictions(const Matrix& x, const Matrix& y, const Split& split, int32_t side,
                   double ridge) {
  std::vector<int64_t> rows;
  for (int64_t i = 0; i < x.rows; ++i)
    if (split[i] == side) rows.push_back(i);
  const Matrix columns = transposed(x.select(rows));
  Matrix normal = row_products(columns, columns);
  for (int64_t j = 0; j < normal.rows; ++j) normal(j, j) += ridge;
  return product(x, solve(normal, product(columns, y.select(rows))));
}

// Nothing, if one of the environments becomes too small.
std::optional<Split> resplit(const Matrix& x, const Matrix& y, Split split, double ridge) {
  for (int round = 0; round < kAlternations; ++round) {
    const Matrix first = predictions(x, y, split, 0, ridge),
                 second = predictions(x, y, split, 1, ridge);
    for (int64_t i = 0; i < x.rows; ++i)
      split[i] =
          squared_distance(second.row(i), y.row(i)) < squared_distance(first.row(i), y.row(i)) ? 1
                                                                                               : 0;
    const double share = std::reduce(split.begin(), split.end(), 0.0) / x.rows;
    if (std::min(share, 1 - share) < kLeastShare) return std::nullopt;
  }
  return split;
}

struct HeterogeneousRisk : InvarianceLoss {
  int64_t rounds, components;
  double ridge;

  explicit HeterogeneousRisk(Options& options)
      : InvarianceLoss(options, "kerhrm"),
        rounds(options.integer("kerhrm-rounds", 5,
                               "equal parts of the run, each with its own split", {1, 1e3})),
        components(options.integer("kerhrm-components", 64, "the most that the regressions take",
                                   {1, 1e5})),
        ridge(options.number("kerhrm-ridge", 0.01, "their penalty", kPositive)) {}

  void adjust(Recipe& recipe) const override { recipe.readings.emplace_back("kerhrm-adapted"); }

  void build(const Scope& scope, const Session& session) override {
    require(session.network.classifier().has_value(), "kerhrm needs a linear last layer");
    InvarianceLoss::build(scope, session);
  }

  void before_step(const Session& session) override {
    const auto round_of = [&](int64_t step) { return step * rounds / session.total_steps(); };
    if (session.step == 0 || round_of(session.step) == round_of(session.step - 1)) return;

    const int64_t count = session.training_set.count,
                  classes = session.network.problem().class_count();
    const Matrix W = to_double(
        {classes, session.network.width(), session.network.classifier()->weight.value().values()});
    const Matrix x = unused_components(clean_features(session), W,
                                       std::min(components, count / kImagesPerComponent));
    Matrix y(count, classes);
    for (int64_t i = 0; i < count; ++i) y(i, session.training_set.labels[i]) = 1;
    if (x.columns == 1) return;  // the classifier uses all of the feature
    if (const auto split = resplit(x, y, environment.value().integer_values(), ridge))
      environment.upload(*split);
  }

  Tensor penalty(const Tensor& q, const Tensor& member) const override {
    const Tensor gap = sum(mean_in_each(q, member) * (1 - 2 * arange(2)));
    return min(is_present(member), {0}) * square(gap);
  }
};

const RegisterLoss<HeterogeneousRisk> registered{
    "kerhrm", "Kernelized Heterogeneous Risk Minimisation, adapted"};

}  // namespace
}  // namespace unseen

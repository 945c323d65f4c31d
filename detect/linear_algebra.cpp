#include "detect/linear_algebra.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "detect/eigen.h"

namespace unseen {
namespace {

constexpr double kNegligibleVariance = 1e-10;

}  // namespace

double dot(Row a, Row b) { return view(a).dot(view(b)); }

double norm(Row a) { return std::sqrt(dot(a, a)); }

double l1_norm(Row a) { return view(a).lpNorm<1>(); }

double squared_distance(Row a, Row b) { return (view(a) - view(b)).squaredNorm(); }

Vector column_means(const Matrix& a) {
  Vector means(a.columns);
  for (int64_t i = 0; i < a.rows; ++i)
    std::ranges::transform(means, a.row(i), means.begin(), std::plus{});
  for (double& mean : means) mean /= a.rows;
  return means;
}

Matrix transposed(const Matrix& a) {
  Matrix result(a.columns, a.rows);
  for (int64_t i = 0; i < a.rows; ++i)
    for (int64_t j = 0; j < a.columns; ++j) result(j, i) = a(i, j);
  return result;
}

Matrix subtract_from_rows(Matrix a, Row offset) {
  for (int64_t i = 0; i < a.rows; ++i)
    std::ranges::transform(a.row(i), offset, a.row(i).begin(), std::minus{});
  return a;
}

Matrix unit_rows(Matrix a) {
  for (int64_t i = 0; i < a.rows; ++i) {
    const double scale = 1 / std::max(norm(a.row(i)), 1e-12);
    for (double& value : a.row(i)) value *= scale;
  }
  return a;
}

Matrix product(const Matrix& a, const Matrix& b) { return row_products(a, transposed(b)); }

Matrix row_products(const Matrix& a, const Matrix& b) {
  require(a.columns == b.columns, "rows of {} and of {} numbers have no dot product", a.columns,
          b.columns);
  constexpr int64_t kBlockRows = 192;
  Matrix result(a.rows, b.rows);
#pragma omp parallel for schedule(dynamic) if (a.rows > kBlockRows)
  for (int64_t first = 0; first < a.rows; first += kBlockRows) {
    const int64_t count = std::min(kBlockRows, a.rows - first);
    view(result).middleRows(first, count).noalias() +=
        view(a).middleRows(first, count) * view(b).transpose();
  }
  return result;
}

// Blocks are added up in their order, whichever thread made them.
Matrix gram(int64_t rows, int64_t columns, const BlockSource& block) {
  constexpr int64_t kBlockRows = 1024;
  Matrix sum(columns, columns);
#pragma omp parallel for ordered schedule(dynamic)
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const Matrix a = block(first, std::min(kBlockRows, rows - first));
    Matrix part(columns, columns);
    view(part).selfadjointView<Eigen::Lower>().rankUpdate(view(a).transpose());
#pragma omp ordered
    view(sum) += view(part);
  }
  for (int64_t i = 0; i < columns; ++i)
    for (int64_t j = 0; j < i; ++j) sum(j, i) = sum(i, j);
  return sum;
}

Matrix covariance(const Matrix& samples) {
  const Vector means = column_means(samples);
  Matrix result = gram(samples.rows, samples.columns, [&](int64_t first, int64_t count) {
    return subtract_from_rows(samples.slice(first, count), means);
  });
  for (double& value : result.values) value /= samples.rows;
  return result;
}

Matrix whitening(const Matrix& covariance) {
  const auto [variances, axes] = symmetric_eigenbasis(covariance);
  const double floor = kNegligibleVariance * std::max(variances[0], 0.0);
  Matrix kept =
      axes.slice(0, std::ranges::count_if(variances, [&](double v) { return v > floor; }));
  for (int64_t i = 0; i < kept.rows; ++i)
    for (double& value : kept.row(i)) value /= std::sqrt(variances[i]);
  return kept;
}

// a⁺ = aᵀ (a aᵀ)⁺, taken on the shorter side.
Matrix pseudo_inverse(const Matrix& a) {
  if (a.rows > a.columns) return transposed(pseudo_inverse(transposed(a)));
  const Matrix root = whitening(row_products(a, a));
  return product(transposed(product(root, a)), root);
}

}  // namespace unseen

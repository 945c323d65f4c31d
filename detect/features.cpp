#include "detect/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/rows.h"
#include "detect/linear_algebra.h"

namespace unseen {

Features Features::select(std::span<const int64_t> rows) const {
  Features picked{features.select(rows), logits.select(rows)};
  if (!labels.empty())
    for (const int64_t row : rows) picked.labels.push_back(labels[row]);
  if (images.count > 0) picked.images = rows_of(images, std::vector(rows.begin(), rows.end()));
  return picked;
}

Matrix LastLayer::logits(const Matrix& features) const {
  Matrix z = row_products(features, weight);
  for (int64_t i = 0; i < z.rows; ++i)
    for (int64_t c = 0; c < z.columns; ++c) z(i, c) += bias[c];
  return z;
}

int64_t place_of_largest(Row values) { return std::ranges::max_element(values) - values.begin(); }

double largest(Row values) { return values[place_of_largest(values)]; }

Vector largest_values(Row values, int64_t k) {
  Vector top(values.begin(), values.end());
  std::ranges::nth_element(top, top.begin() + k - 1, std::greater{});
  top.resize(k);
  return top;
}

double sum_of_largest(Row values, int64_t k) {
  const Vector top = largest_values(values, k);
  return std::accumulate(top.begin(), top.end(), 0.0);
}

namespace {

// log Σ exp((z − max z) / T). The largest term is exactly 1, and log1p keeps the others' digits.
double log_shifted_sum(Row z, double temperature) {
  const int64_t top = place_of_largest(z);
  double others = 0;
  for (int64_t c = 0; c < std::ssize(z); ++c)
    if (c != top) others += std::exp((z[c] - z[top]) / temperature);
  return std::log1p(others);
}

}  // namespace

double log_sum_exp(Row z) { return largest(z) + log_shifted_sum(z, 1); }

Vector log_softmax(Row z, double temperature) {
  const double top = largest(z), log_sum = log_shifted_sum(z, temperature);
  Vector log_p(z.size());
  for (size_t c = 0; c < z.size(); ++c) log_p[c] = (z[c] - top) / temperature - log_sum;
  return log_p;
}

Vector softmax(Row z, double temperature) {
  Vector p = log_softmax(z, temperature);
  for (double& value : p) value = std::exp(value);
  return p;
}

Predictions predict(const FloatMatrix& logits) {
  Predictions predicted;
  for (int64_t i = 0; i < logits.rows; ++i) {
    const Vector z(logits.row(i).begin(), logits.row(i).end());
    predicted.classes.push_back(static_cast<int32_t>(place_of_largest(z)));
    predicted.confidence.push_back(std::exp(-log_shifted_sum(z, 1)));
  }
  return predicted;
}

Scores score_blocks(const Features& set, const std::function<Scores(Matrix, Matrix)>& scorer) {
  constexpr int64_t kBlockRows = 192;
  Scores scores(set.count());
#pragma omp parallel for schedule(dynamic)
  for (int64_t first = 0; first < set.count(); first += kBlockRows) {
    const int64_t count = std::min(kBlockRows, set.count() - first);
    std::ranges::copy(
        scorer(set.features.slice<double>(first, count), set.logits.slice<double>(first, count)),
        scores.begin() + first);
  }
  return scores;
}

Scores score_rows(const Features& set, const std::function<double(Row, Row)>& scorer) {
  return score_blocks(set, [&](const Matrix& h, const Matrix& z) {
    return for_each_row(z, [&](int64_t i) { return scorer(h.row(i), z.row(i)); });
  });
}

Scores energies(const Matrix& logits) {
  return for_each_row(logits, [&](int64_t i) { return log_sum_exp(logits.row(i)); });
}

}  // namespace unseen

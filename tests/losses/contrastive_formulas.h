// The parts of the contrastive losses, in double precision and without the engine.
#pragma once

#include <algorithm>
#include <cmath>

#include "detect/linear_algebra.h"
#include "tests/losses/fixture.h"

namespace unseen::testing {

inline auto all_near(const Vector& expected, double limit) {
  return ::testing::Pointwise(::testing::DoubleNear(limit), expected);
}

inline Matrix perceptron(const Known& known, const std::string& name, const Matrix& x) {
  Matrix hidden = known.linear(name + ".0", x);
  for (double& value : hidden.values) value = std::max(value, 0.0);
  return known.linear(name + ".2", hidden);
}

inline Matrix embeddings(const Known& known) {
  return unit_rows(perceptron(known, "method.projection", known.h));
}

inline Matrix moved_prototypes(const Known& known, double m) {
  const Matrix u = embeddings(known);
  Matrix mu = known.weight("method.prototypes");
  for (int64_t i = 0; i < u.rows; ++i) {
    const std::span<double> own = mu.row(known.y[i]);
    for (int64_t j = 0; j < u.columns; ++j) own[j] = m * own[j] + (1 - m) * u(i, j);
    const double length = norm(own);
    for (double& value : own) value /= length;
  }
  return mu;
}

inline double scaled_cls(const Known& known, const Matrix& mu, double tau) {
  Matrix logits = row_products(embeddings(known), mu);
  for (double& value : logits.values) value /= tau;
  return 0.1 / 0.07 * mean_over(0, logits.rows, [&](int64_t i) {
           return log_sum_exp(logits.row(i)) - logits(i, known.y[i]);
         });
}

inline double vmf(const Matrix& mu, double tau) {
  return mean_over(0, mu.rows, [&](int64_t k) {
    const double others = sum_over(0, mu.rows, [&](int64_t j) {
      return j == k ? 0 : std::exp(dot(mu.row(k), mu.row(j)) / tau);
    });
    return std::log(others / (mu.rows - 1));
  });
}

}  // namespace unseen::testing

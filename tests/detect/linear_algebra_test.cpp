#include "detect/linear_algebra.h"

#include <omp.h>

#include <random>

#include "tests/support/support.h"

namespace unseen::testing {
namespace {

Matrix random_matrix(int64_t rows, int64_t columns) {
  std::mt19937 random(rows + columns);
  Matrix a(rows, columns);
  for (double& value : a.values) value = std::normal_distribution<double>()(random);
  return a;
}

auto is_near(const Matrix& wanted) {
  return ::testing::Pointwise(::testing::DoubleNear(1e-9), wanted.values);
}

TEST(LinearAlgebra, ProductsAndCovarianceAgreeWithPlainLoops) {
  const Matrix a = random_matrix(2100, 13), b = random_matrix(13, 7);
  const Vector mean = column_means(a);
  Matrix ab(a.rows, b.columns), moments(13, 13);
  for (int64_t i = 0; i < a.rows; ++i)
    for (int64_t k = 0; k < 13; ++k) {
      for (int64_t j = 0; j < 7; ++j) ab(i, j) += a(i, k) * b(k, j);
      for (int64_t j = 0; j < 13; ++j)
        moments(k, j) += (a(i, k) - mean[k]) * (a(i, j) - mean[j]) / a.rows;
    }
  EXPECT_THAT(product(a, b).values, is_near(ab));
  EXPECT_THAT(covariance(a).values, is_near(moments));
}

TEST(LinearAlgebra, ThreadsDoNotChangeOneBit) {
  const Matrix a = random_matrix(5000, 40), b = random_matrix(30, 40);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const Matrix moments = covariance(a), products = row_products(a, b);
  omp_set_num_threads(several_threads(3));
  EXPECT_EQ(covariance(a).values, moments.values);
  EXPECT_EQ(row_products(a, b).values, products.values);
  omp_set_num_threads(threads);
}

TEST(LinearAlgebra, EigenvectorsRebuildTheMatrix) {
  const Matrix a = covariance(random_matrix(50, 9));
  const auto [values, vectors] = symmetric_eigenbasis(a);
  EXPECT_TRUE(std::ranges::is_sorted(values, std::greater{}));
  Matrix scaled = vectors;
  for (int64_t i = 0; i < 9; ++i)
    for (double& value : scaled.row(i)) value *= values[i];
  EXPECT_THAT(product(transposed(vectors), scaled).values, is_near(a));
}

TEST(LinearAlgebra, PseudoInverseOfARankDeficientMatrix) {
  const Matrix a = product(random_matrix(8, 3), random_matrix(3, 5)), inverse = pseudo_inverse(a);
  EXPECT_THAT(product(product(a, inverse), a).values, is_near(a));
  EXPECT_THAT(product(product(inverse, a), inverse).values, is_near(inverse));
  EXPECT_THAT(product(a, inverse).values, is_near(transposed(product(a, inverse))));
}

TEST(LinearAlgebra, SolveAndCholesky) {
  const Matrix a = covariance(random_matrix(50, 6)), b = random_matrix(6, 2), lower = cholesky(a);
  EXPECT_THAT(product(a, solve(a, b)).values, is_near(b));
  EXPECT_THAT(row_products(lower, lower).values, is_near(a));
  EXPECT_EQ(lower(0, 1), 0);
  EXPECT_THAT(error_of([] { cholesky({1, 1, {-1}}); }), HasSubstr("not positive definite"));
}

}  // namespace
}  // namespace unseen::testing

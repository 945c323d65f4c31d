#include "base/error.h"
#include "detect/eigen.h"
#include "detect/linear_algebra.h"

// After detect/eigen.h, which configures them.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace unseen {
namespace {

Eigen::LLT<Eigen::MatrixXd> factorise(const Matrix& a) {
  Eigen::LLT<Eigen::MatrixXd> factors{Eigen::MatrixXd(view(a))};
  require(factors.info() == Eigen::Success, "a {0} x {0} matrix is not positive definite", a.rows);
  return factors;
}

}  // namespace

Eigenbasis symmetric_eigenbasis(const Matrix& symmetric) {
  const int64_t size = symmetric.rows;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{Eigen::MatrixXd(view(symmetric))};
  require(solver.info() == Eigen::Success, "a {0} x {0} matrix has no eigenvectors: is it finite?",
          size);
  Eigenbasis basis{Vector(size), Matrix(size, size)};
  for (int64_t i = 0; i < size; ++i) {
    basis.values[i] = solver.eigenvalues()(size - 1 - i);
    for (int64_t j = 0; j < size; ++j) basis.vectors(i, j) = solver.eigenvectors()(j, size - 1 - i);
  }
  return basis;
}

Matrix solve(const Matrix& a, const Matrix& b) {
  require(a.rows == b.rows, "{} equations cannot have {} right-hand sides", a.rows, b.rows);
  Eigen::MatrixXd x = view(b);
  factorise(a).solveInPlace(x);
  Matrix result(b.rows, b.columns);
  view(result) = x;
  return result;
}

Matrix cholesky(const Matrix& a) {
  Matrix lower(a.rows, a.columns);
  view(lower) = factorise(a).matrixL();
  return lower;
}

}  // namespace unseen

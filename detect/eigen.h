// Our matrices as Eigen sees them. It is slow to compile, so only linear algebra includes this.
#pragma once

// Work is split among threads in blocks of a fixed size, by us, so that sums keep their order.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "detect/matrix.h"

namespace unseen {

using EigenRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<EigenRows> view(Matrix& a) { return {a.values.data(), a.rows, a.columns}; }
inline Eigen::Map<const EigenRows> view(const Matrix& a) {
  return {a.values.data(), a.rows, a.columns};
}
inline Eigen::Map<const Eigen::VectorXd> view(Row a) { return {a.data(), std::ssize(a)}; }

}  // namespace unseen

// Gaussians that share one covariance Σ, for the detectors built on the Mahalanobis distance.
#pragma once

#include "detect/features.h"

namespace unseen {

class Gaussians {
 public:
  Gaussians() = default;
  // `means` has a row for each Gaussian; `whitening` is that of Σ.
  Gaussians(const Matrix& means, Matrix whitening);

  // −min_c (h − μ_c)ᵀ Σ⁺ (h − μ_c), for each row h.
  Scores closeness(Matrix h) const;

 private:
  Vector centre_;
  Matrix whitening_, whitened_means_;
  Vector squared_lengths_;
};

}  // namespace unseen

#include "detect/gaussians.h"

#include "detect/linear_algebra.h"

namespace unseen {

// Whitened, the distance is Euclidean: |x − m|² = |x|² − 2 x·m + |m|², one product for all classes.
// Measuring from the centre of the means keeps the three terms from cancelling.
Gaussians::Gaussians(const Matrix& means, Matrix whitening)
    : centre_(column_means(means)),
      whitening_(std::move(whitening)),
      whitened_means_(row_products(subtract_from_rows(means, centre_), whitening_)),
      squared_lengths_(for_each_row(whitened_means_, [&](int64_t c) {
        return dot(whitened_means_.row(c), whitened_means_.row(c));
      })) {}

Scores Gaussians::closeness(Matrix h) const {
  const Matrix x = row_products(subtract_from_rows(std::move(h), centre_), whitening_);
  Matrix nearness = row_products(x, whitened_means_);
  return for_each_row(x, [&](int64_t i) {
    for (int64_t c = 0; c < nearness.columns; ++c)
      nearness(i, c) = 2 * nearness(i, c) - squared_lengths_[c];
    return largest(nearness.row(i)) - dot(x.row(i), x.row(i));
  });
}

}  // namespace unseen

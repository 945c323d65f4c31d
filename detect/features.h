// What a network made of a set of images: all that a detector sees of them.
#pragma once

#include <functional>
#include <string>

#include "data/image_set.h"
#include "detect/matrix.h"
#include "detect/metrics.h"

namespace unseen {

struct Features {
  FloatMatrix features;         // h, [images, D]: the input of the last layer
  FloatMatrix logits;           // z, [images, C]
  std::vector<int32_t> labels;  // empty for an unlabelled set
  ImageSet images;              // where they are at hand

  int64_t count() const { return logits.rows; }
  Features select(std::span<const int64_t> rows) const;
};

// z = W h + b
struct LastLayer {
  Matrix weight;  // [C, D]
  Vector bias;    // [C]

  Matrix logits(const Matrix& features) const;
};

// These stay finite for any finite logits.
double log_sum_exp(Row z);
Vector log_softmax(Row z, double temperature = 1);
Vector softmax(Row z, double temperature = 1);
double largest(Row values);
int64_t place_of_largest(Row values);
// The k largest, ending with the least of them.
Vector largest_values(Row values, int64_t k);
double sum_of_largest(Row values, int64_t k);

// Zero where the divisor is: a feature of no length points nowhere.
inline double ratio(double value, double divisor) { return divisor == 0 ? 0 : value / divisor; }

Predictions predict(const FloatMatrix& logits);

// Scores every image, on all threads and in double precision. A scorer must not throw.
Scores score_rows(const Features& set, const std::function<double(Row h, Row z)>& scorer);
// The same a block of rows at a time, for scores that need a matrix product.
Scores score_blocks(const Features& set, const std::function<Scores(Matrix h, Matrix z)>& scorer);

// `scorer(i)` for each row of a block.
template <class Scorer>
Scores for_each_row(const Matrix& block, Scorer scorer) {
  Scores scores(block.rows);
  for (int64_t i = 0; i < block.rows; ++i) scores[i] = scorer(i);
  return scores;
}

// log Σ exp z of each row: the negative of the free energy.
Scores energies(const Matrix& logits);

}  // namespace unseen

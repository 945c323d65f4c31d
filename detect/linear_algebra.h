// Dense linear algebra in double precision. Results do not depend on the number of threads.
#pragma once

#include <functional>

#include "detect/matrix.h"

namespace unseen {

double dot(Row a, Row b);
double norm(Row a);
double l1_norm(Row a);
double squared_distance(Row a, Row b);
Vector column_means(const Matrix& a);

Matrix transposed(const Matrix& a);
Matrix subtract_from_rows(Matrix a, Row offset);
// Each row over its length. A row of zeros stays zero.
Matrix unit_rows(Matrix a);

// a b
Matrix product(const Matrix& a, const Matrix& b);
// a bᵀ: the dot product of every row of a with every row of b.
Matrix row_products(const Matrix& a, const Matrix& b);

// aᵀa, for an `a` that is made a block of rows at a time. Blocks are asked for from many threads.
using BlockSource = std::function<Matrix(int64_t first, int64_t count)>;
Matrix gram(int64_t rows, int64_t columns, const BlockSource& block);

// Of the columns, with the number of rows as divisor.
Matrix covariance(const Matrix& samples);

struct Eigenbasis {
  Vector values;   // from the largest down
  Matrix vectors;  // one unit row for each value
};
Eigenbasis symmetric_eigenbasis(const Matrix& symmetric);

// The rows w with |w x|² = xᵀ S⁺ x, for a covariance S. Directions whose variance is below 1e-10 of
// the largest are left out: being relative, the cut does not depend on the scale of the features.
Matrix whitening(const Matrix& covariance);

Matrix pseudo_inverse(const Matrix& a);

// The x with a x = b, for a symmetric positive definite `a`.
Matrix solve(const Matrix& a, const Matrix& b);

// The lower triangular l with l lᵀ = a, for a symmetric positive definite `a`.
Matrix cholesky(const Matrix& a);

}  // namespace unseen

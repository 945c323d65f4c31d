#pragma once

#include "core/portable/routine.h"

namespace unseen::portable {

// row[i] −= Σ_k above[k][j] above[k][i], over kRows rows and for i ≥ j. Several rows go together so
// that `row` is read and written once for them all.
template <int kRows, class Real, class Team>
UNSEEN_PORTABLE void subtract_rows(Team team, Real* row, const Real* above, int j, long long n) {
  Real factor[kRows];
  for (int k = 0; k < kRows; ++k) factor[k] = above[k * n + j];
  for (int i = j + team.rank(); i < n; i += team.size()) {
    Real rest = row[i];
    for (int k = 0; k < kRows; ++k) rest -= factor[k] * above[k * n + i];
    row[i] = rest;
  }
}

// The upper triangular U with UᵀU = A, for each matrix of size[0] rows. Row by row:
//
//   r = A_j − Σ_{k<j} U_kj U_k,    U_j = r / √r_j
//
// Where r_j is lost in the rounding of A_jj, no spread is left in that direction: the row is zero.
template <class Real, class Team>
UNSEEN_PORTABLE void cholesky(Team team, int matrix, const RoutineArguments<Real>& arguments) {
  constexpr int kTogether = 8;
  const long long n = arguments.size[0];
  const Real* a = arguments.in[0] + matrix * n * n;
  Real* u = arguments.out + matrix * n * n;

  for (int j = 0; j < n; ++j) {
    Real* row = u + j * n;
    for (int i = team.rank(); i < j; i += team.size()) row[i] = 0;
    for (int i = j + team.rank(); i < n; i += team.size()) row[i] = a[j * n + i];
    int k = 0;
    for (; k + kTogether <= j; k += kTogether) subtract_rows<kTogether>(team, row, u + k * n, j, n);
    for (; k < j; ++k) subtract_rows<1>(team, row, u + k * n, j, n);

    const Real pivot = team.sum(team.rank() == 0 ? row[j] : Real(0));
    const Real scale = pivot <= Real(1e-6) * a[j * n + j] ? 0 : 1 / ::sqrt(pivot);
    for (int i = j + team.rank(); i < n; i += team.size()) row[i] *= scale;
    team.sync();
  }
}

}  // namespace unseen::portable

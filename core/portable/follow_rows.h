// Unit vectors that follow labelled rows, one row after another:
//
//   v_i = m c_y + (1 − m) x_i,    c_y ← v_i / |v_i|,    where y is the label of row i
//
// No centre depends on another, so each is an item. size = {rows, centres, width}, setting = m.
// A member keeps to its own columns, and meets the others only in sums.
#pragma once

#include "core/portable/routine.h"

namespace unseen::portable {

// With the floor of `unit`.
template <class Real, class Team>
UNSEEN_PORTABLE Real inverse_length(Team team, const Real* v, int width) {
  Real squares = 0;
  for (int j = team.rank(); j < width; j += team.size()) squares += v[j] * v[j];
  squares = team.sum(squares);
  return 1 / ::sqrt(squares < Real(1e-24) ? Real(1e-24) : squares);
}

// Rows whose label is no centre's belong to no item, so the first writes their zeros.
template <class Real, class Team>
UNSEEN_PORTABLE void clear_strays(Team team, const RoutineArguments<Real>& arguments) {
  const long long rows = arguments.size[0], centres = arguments.size[1], width = arguments.size[2];
  const Real* labels = arguments.in[2];
  for (int i = team.rank(); i < rows; i += team.size())
    if (labels[i] < 0 || labels[i] >= centres)
      for (int j = 0; j < width; ++j) arguments.out[i * width + j] = 0;
}

// Item y's row below all the others, which starts as row y of the first input.
template <class Real, class Team>
UNSEEN_PORTABLE Real* begin_item(Team team, int y, const RoutineArguments<Real>& arguments) {
  const long long rows = arguments.size[0], width = arguments.size[2];
  Real* own = arguments.out + (rows + y) * width;
  if (y == 0) clear_strays(team, arguments);
  for (int j = team.rank(); j < width; j += team.size()) own[j] = arguments.in[0][y * width + j];
  return own;
}

// From (centres, x, labels) to every v_i, and below them the centres after the last row.
template <class Real, class Team>
UNSEEN_PORTABLE void follow_rows(Team team, int y, const RoutineArguments<Real>& arguments) {
  const long long rows = arguments.size[0], width = arguments.size[2];
  const Real m = arguments.setting;
  Real* c = begin_item(team, y, arguments);

  for (long long i = 0; i < rows; ++i) {
    if (arguments.in[2][i] != y) continue;
    const Real* x = arguments.in[1] + i * width;
    Real* v = arguments.out + i * width;
    for (int j = team.rank(); j < width; j += team.size()) v[j] = m * c[j] + (1 - m) * x[j];
    const Real scale = inverse_length(team, v, width);
    for (int j = team.rank(); j < width; j += team.size()) c[j] = scale * v[j];
  }
}

// From (the last centres' gradient, v, labels) to the gradients of x and, below, the first centres.
// Going back through the rows with g = ∂L/∂c_y, and c = v_i / |v_i|:
//
//   ∂L/∂v_i = (g − (g·c) c) / |v_i|,    ∂L/∂x_i = (1 − m) ∂L/∂v_i,    g ← m ∂L/∂v_i
template <class Real, class Team>
UNSEEN_PORTABLE void follow_rows_back(Team team, int y, const RoutineArguments<Real>& arguments) {
  const long long rows = arguments.size[0], width = arguments.size[2];
  const Real m = arguments.setting;
  Real* g = begin_item(team, y, arguments);

  for (long long i = rows - 1; i >= 0; --i) {
    if (arguments.in[2][i] != y) continue;
    const Real* v = arguments.in[1] + i * width;
    const Real scale = inverse_length(team, v, width);
    Real along = 0;
    for (int j = team.rank(); j < width; j += team.size()) along += g[j] * (scale * v[j]);
    along = team.sum(along);
    for (int j = team.rank(); j < width; j += team.size()) {
      const Real dv = scale * (g[j] - along * (scale * v[j]));
      arguments.out[i * width + j] = (1 - m) * dv;
      // The share of an early row halves with each later one. Subnormal numbers are slow on a CPU.
      g[j] = ::fabs(dv) < Real(1e-24) ? 0 : m * dv;
    }
  }
}

}  // namespace unseen::portable

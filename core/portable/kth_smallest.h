#pragma once

#include "core/portable/routine.h"

namespace unseen::portable {

template <class Real>
struct SignedWord {
  using Type = int;
};
template <>
struct SignedWord<double> {
  using Type = long long;
};

// Flipping the magnitude of negative numbers makes their bits, read as a signed integer, sort as
// the numbers do. The map is its own inverse.
template <class Word>
UNSEEN_PORTABLE Word flip_negative(Word bits) {
  constexpr Word kMagnitude = static_cast<Word>(~0ULL >> (65 - 8 * sizeof(Word)));
  return bits < 0 ? bits ^ kMagnitude : bits;
}

// out[row] = the size[1]-th smallest of that row's size[0] values.
//
// The answer is the largest key with fewer than k keys below it. Bisection finds it by counting
// alone, which needs no scratch memory and gives one result in any order of work.
template <class Real, class Team>
UNSEEN_PORTABLE void kth_smallest(Team team, int row, const RoutineArguments<Real>& arguments) {
  using Key = typename SignedWord<Real>::Type;
  constexpr int kBits = 8 * sizeof(Key);
  const int width = arguments.size[0], k = arguments.size[1];
  const Real* values = arguments.in[0] + static_cast<long long>(row) * width;

  auto answer = static_cast<Key>(1ULL << (kBits - 1));  // the lowest key
  for (int bit = kBits - 1; bit >= 0; --bit) {
    const auto trial = static_cast<Key>(answer ^ static_cast<Key>(1ULL << bit));
    int below = 0;
    for (int i = team.rank(); i < width; i += team.size())
      below += flip_negative(same_bits<Key>(values[i])) < trial ? 1 : 0;
    if (team.sum(below) < k) answer = trial;
  }
  if (team.rank() == 0) arguments.out[row] = same_bits<Real>(flip_negative(answer));
}

}  // namespace unseen::portable

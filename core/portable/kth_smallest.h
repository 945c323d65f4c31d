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
template <class Key>
UNSEEN_PORTABLE Key flip_negative(Key bits) {
  constexpr Key kMagnitude = static_cast<Key>(~0ULL >> (65 - 8 * sizeof(Key)));
  return bits < 0 ? bits ^ kMagnitude : bits;
}

// The k-th smallest of the team's keys, where each member has key(0) to key(count − 1).
//
// It is the largest number with fewer than k keys below it. Bisection finds that by counting alone,
// which needs no scratch memory and gives one result in any order of work.
template <class Key, class Team, class Keys>
UNSEEN_PORTABLE Key bisect(Team team, int k, int count, Keys key) {
  constexpr int kBits = 8 * sizeof(Key);
  auto answer = static_cast<Key>(1ULL << (kBits - 1));  // the lowest key
  for (int bit = kBits - 1; bit >= 0; --bit) {
    const auto trial = static_cast<Key>(answer ^ static_cast<Key>(1ULL << bit));
    int below = 0;
    for (int i = 0; i < count; ++i) below += key(i) < trial ? 1 : 0;
    if (team.sum(below) < k) answer = trial;
  }
  return answer;
}

// The same in two passes over the keys, and not one for each bit, if k is far below their number.
//
// Deal the keys into some piles. k piles have a least key at or below the k-th smallest of those
// least keys, so that is a bound on the answer, and seldom far above it. Few keys are below it.
template <class Key, class Team, class Keys>
UNSEEN_PORTABLE Key sift_and_bisect(Team team, int k, int width, int count, Keys key) {
  constexpr int kRun = 64, kMostPiles = 4096, kRoom = 2 * kMostPiles / Team::size();
  const int piles = ((4 * k + kRun - 1) / kRun * kRun + Team::size() - 1) / Team::size();
  if (4 * k > kMostPiles || 4 * piles * Team::size() > width)
    return bisect<Key>(team, k, count, key);

  Key few[kRoom];
  const auto one_of_few = [&](int i) { return few[i]; };
  for (int pile = 0; pile < piles; ++pile) few[pile] = key(pile);
  for (int first = piles; first + piles <= count; first += piles)
    for (int pile = 0; pile < piles; ++pile)
      few[pile] = key(first + pile) < few[pile] ? key(first + pile) : few[pile];
  const Key bound = bisect<Key>(team, k, piles, one_of_few);

  // Counting a run first lets a CPU pass over most of them with vectors.
  int found = 0;
  for (int first = 0; first < count; first += kRun) {
    const int end = first + kRun < count ? first + kRun : count;
    int below = 0;
    for (int i = first; i < end; ++i) below += key(i) < bound ? 1 : 0;
    for (int i = first; i < end && below > 0; ++i)
      if (key(i) < bound && found++ < kRoom) few[found - 1] = key(i);
  }
  if (team.sum(found) < k) return bound;
  if (team.sum(found > kRoom ? 1 : 0) > 0) return bisect<Key>(team, k, count, key);
  return bisect<Key>(team, k, found, one_of_few);
}

// out[row] = the size[1]-th smallest of that row's size[0] values.
template <class Real, class Team>
UNSEEN_PORTABLE void kth_smallest(Team team, int row, const RoutineArguments<Real>& arguments) {
  using Key = typename SignedWord<Real>::Type;
  const int width = arguments.size[0], k = arguments.size[1];
  const Real* values = arguments.in[0] + static_cast<long long>(row) * width + team.rank();
  const int count = (width - team.rank() + team.size() - 1) / team.size();
  const Key answer = sift_and_bisect<Key>(team, k, width, count, [=](int i) {
    return flip_negative(same_bits<Key>(values[static_cast<long long>(i) * Team::size()]));
  });
  if (team.rank() == 0) arguments.out[row] = same_bits<Real>(flip_negative(answer));
}

}  // namespace unseen::portable

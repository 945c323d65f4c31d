// A routine is an op that no chain of elementwise steps and sums can express, such as a selection
// or a scan. It is written once, for a team that works on one item: a block of threads on the GPU,
// and a single thread on the CPU.
//
//   for (int i = team.rank(); i < n; i += team.size())   shares out a loop
//   team.sum(x)                                          gives every member the sum of all their x
//   team.sync()                                          shows each member what the others wrote
#pragma once

#include "core/portable/basics.h"

namespace unseen::portable {

template <class Real>
struct RoutineArguments {
  const Real* in[4];
  Real* out;
  int size[4];
  Real setting;
};

struct TeamOfOne {
  static constexpr int rank() { return 0; }
  static constexpr int size() { return 1; }
  static constexpr void sync() {}
  template <class Number>
  static constexpr Number sum(Number x) {
    return x;
  }
};

}  // namespace unseen::portable

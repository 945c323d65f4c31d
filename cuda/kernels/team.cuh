// A block of threads as the team of a routine. See core/portable/routine.h.
#pragma once

#include "core/portable/routines.h"

namespace unseen::kernels {

template <int kThreads>
struct BlockTeam {
  static constexpr int kWarp = 32;
  static_assert(kThreads % kWarp == 0);

  static UNSEEN_PORTABLE int rank() { return static_cast<int>(threadIdx.x); }
  static constexpr UNSEEN_PORTABLE int size() { return kThreads; }
  static UNSEEN_PORTABLE void sync() { __syncthreads(); }

  // Every thread adds the warps' sums in the same order, so all get the same bits.
  template <class Number>
  static UNSEEN_PORTABLE Number sum(Number x) {
    __shared__ Number of_warp[kThreads / kWarp];
    for (int distance = kWarp / 2; distance > 0; distance /= 2)
      x += __shfl_xor_sync(0xFFFFFFFFU, x, distance);
    if (rank() % kWarp == 0) of_warp[rank() / kWarp] = x;
    __syncthreads();
    Number total = 0;
    for (const Number part : of_warp) total += part;
    __syncthreads();
    return total;
  }
};

}  // namespace unseen::kernels

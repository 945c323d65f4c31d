// CUDA's own words, defined so that a host compiler can take kernel source.
#pragma once

#include <cstring>

#include "tests/cuda/stand_in.h"

#define __global__
#define __launch_bounds__(threads)
#define __shared__ static  // one block runs at a time
#define threadIdx (::unseen::stand_in::running->thread)
#define blockIdx (::unseen::stand_in::running->block)

inline void __syncthreads() { unseen::stand_in::running->barrier(); }
inline void __threadfence() {}
inline float __ldcg(const float* from) { return *from; }

inline unsigned atomicInc(unsigned* counter, unsigned last) {
  return std::exchange(*counter, *counter >= last ? 0 : *counter + 1);
}

template <class Number>
Number __shfl_xor_sync(unsigned /*mask*/, Number value, int distance) {
  unsigned long long bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = unseen::stand_in::running->shuffle_xor(bits, distance);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// The frame of every fused kernel. Generated code supplies only what happens to one element.
//
// The elements are [outer, rows, columns]. A thread keeps to a few neighbouring columns and walks
// down the rows, so its loads are wide and coalesced, per-channel values stay in its registers, and
// a sum over rows needs no other thread until the end.
#pragma once

#include "cuda/kernels/memory.cuh"

namespace unseen::kernels {

// See cuda/geometry.h for what the numbers mean.
template <unsigned kOuter, unsigned kRows, unsigned kColumns, unsigned kLanes, unsigned kX,
          unsigned kY, unsigned kZ, unsigned kSplits>
struct Frame {
  static constexpr unsigned kThreads = kX * kY * kZ;
  static constexpr unsigned kWidth = kX * kLanes;  // columns in a tile
  static constexpr unsigned kColumnTiles = (kColumns + kWidth - 1) / kWidth;

  static UNSEEN_PORTABLE unsigned tile() { return blockIdx.x / kSplits; }
  static UNSEEN_PORTABLE unsigned split() { return blockIdx.x % kSplits; }
  static UNSEEN_PORTABLE unsigned first_outer() { return tile() / kColumnTiles * kZ; }
  static UNSEEN_PORTABLE unsigned first_column() { return tile() % kColumnTiles * kWidth; }

  // Calls body(row, column) for this thread's share. Rows count on through the outer axis.
  template <unsigned kUnrolled = 4, class Body>
  static UNSEEN_PORTABLE void map(Body body) {
    const unsigned column = first_column() + threadIdx.x % kX * kLanes;
    const unsigned outer = first_outer() + threadIdx.x / (kX * kY);
    if (column >= kColumns || outer >= kOuter) return;
    constexpr unsigned kStride = kSplits * kY;
    unsigned row = split() * kY + threadIdx.x / kX % kY;
    // Rounds in which every thread has a row need no test, so their loads can all start at once.
#pragma unroll kUnrolled
    for (unsigned round = 0; round < kRows / kStride; ++round, row += kStride)
      body(outer * kRows + row, column);
    if (kRows % kStride != 0 && row < kRows) body(outer * kRows + row, column);
  }

  // A tile has this many totals. While they are added up, its threads form kGroups groups, each
  // with one thread for every total.
  static constexpr unsigned kSlots = kZ * kWidth, kGroups = kY / kLanes;
  static UNSEEN_PORTABLE unsigned slot() { return threadIdx.x % kSlots; }
  static UNSEEN_PORTABLE unsigned group() { return threadIdx.x / kSlots; }

  // Bit k of kMaxima says that reduction k is a maximum and not a sum.
  template <unsigned kMaxima>
  static UNSEEN_PORTABLE float combine(unsigned k, float a, float b) {
    return (kMaxima >> k & 1) != 0 ? F::maximum(a, b) : a + b;
  }
  template <unsigned kMaxima>
  static UNSEEN_PORTABLE float identity(unsigned k) {
    return (kMaxima >> k & 1) != 0 ? portable::same_bits<float>(0xFF800000U) : 0.0F;
  }

  // Combines each slot's value over the groups. The result is right in group 0.
  template <unsigned kMaxima>
  static UNSEEN_PORTABLE float across_groups(unsigned k, float value, float* shared) {
#pragma unroll
    for (unsigned half = kGroups / 2; half > 0; half /= 2) {
      if (group() >= half && group() < 2 * half) shared[threadIdx.x] = value;
      __syncthreads();
      if (group() < half) value = combine<kMaxima>(k, value, shared[threadIdx.x + half * kSlots]);
    }
    __syncthreads();
    return value;
  }

  // From each thread's running values to the block's totals.
  template <unsigned kMaxima>
  static UNSEEN_PORTABLE float across_block(unsigned k, const Pack<float, kLanes>& own,
                                            float* shared) {
    store(shared + threadIdx.x * kLanes, own);
    __syncthreads();
    const unsigned first_row = slot() / kWidth * kY + group() * kLanes;
    float value = identity<kMaxima>(k);
#pragma unroll
    for (unsigned row = 0; row < kLanes; ++row)
      value = combine<kMaxima>(k, value, shared[(first_row + row) * kWidth + slot() % kWidth]);
    __syncthreads();
    return across_groups<kMaxima>(k, value, shared);
  }

  // Where several blocks share a tile, each leaves its totals in `partial` and takes a ticket. The
  // block that takes the last one adds them all, always in the same order, so the result is the
  // same whichever that is. Returns whether this is that block. The counter wraps back to zero.
  template <unsigned kCount, unsigned kMaxima>
  static UNSEEN_PORTABLE bool across_blocks(float (&totals)[kCount], float* shared, float* partial,
                                            unsigned* tickets) {
    __shared__ bool is_last;
    float* const of_slot = partial + tile() * kSplits * kCount * kSlots + slot();
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k)
      if (group() == 0) of_slot[(split() * kCount + k) * kSlots] = totals[k];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicInc(tickets + tile(), kSplits - 1) == kSplits - 1;
    __syncthreads();
    if (!is_last) return false;
    __threadfence();

#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) totals[k] = identity<kMaxima>(k);
#pragma unroll 8
    for (unsigned other = group(); other < kSplits; other += kGroups) {
#pragma unroll
      for (unsigned k = 0; k < kCount; ++k)  // past the first-level cache, which is not coherent
        totals[k] = combine<kMaxima>(k, totals[k], __ldcg(of_slot + (other * kCount + k) * kSlots));
    }
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) totals[k] = across_groups<kMaxima>(k, totals[k], shared);
    return true;
  }

  // body(row, column, running) combines its elements into `running`. Then finish(index, totals) is
  // called once for each element of [outer, columns].
  template <unsigned kCount, unsigned kMaxima, unsigned kUnrolled = 4, class Body, class Finish>
  static UNSEEN_PORTABLE void reduce(Body body, Finish finish, float* partial, unsigned* tickets) {
    static_assert(kY % kLanes == 0 && (kGroups & (kGroups - 1)) == 0);
    __shared__ Pack<float, kLanes> shared[kThreads];
    Pack<float, kLanes> running[kCount];
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) {
#pragma unroll
      for (unsigned lane = 0; lane < kLanes; ++lane) running[k].lane[lane] = identity<kMaxima>(k);
    }
    map<kUnrolled>([&](unsigned row, unsigned column) { body(row, column, running); });

    float totals[kCount];
    float* const scratch = reinterpret_cast<float*>(shared);
#pragma unroll
    for (unsigned k = 0; k < kCount; ++k) totals[k] = across_block<kMaxima>(k, running[k], scratch);
    if constexpr (kSplits > 1) {
      if (!across_blocks<kCount, kMaxima>(totals, scratch, partial, tickets)) return;
    }
    const unsigned outer = first_outer() + slot() / kWidth,
                   column = first_column() + slot() % kWidth;
    if (group() == 0 && outer < kOuter && column < kColumns)
      finish(outer * kColumns + column, totals);
  }
};

}  // namespace unseen::kernels

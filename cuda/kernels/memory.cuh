// Loads and stores for generated kernels. Registers are float or int whatever memory holds.
#pragma once

#include "core/portable/formulas.h"

namespace unseen::kernels {

using portable::BFloat16;

struct F : portable::Formulas<float> {
#ifdef __CUDACC_RTC__
  // Never merged with a sum, so a value that two kernels both compute is equal in the two.
  static UNSEEN_PORTABLE float multiply(float a, float b) { return __fmul_rn(a, b); }
#endif
};

// Neighbouring elements, aligned so that they move as one instruction of up to 16 bytes.
template <class Element, unsigned kLanes>
struct alignas(sizeof(Element) * kLanes < 16 ? sizeof(Element) * kLanes : 16) Pack {
  Element lane[kLanes];
};

template <unsigned kLanes, class Element>
UNSEEN_PORTABLE Pack<Element, kLanes> load(const Element* from) {
  return *reinterpret_cast<const Pack<Element, kLanes>*>(from);
}

template <unsigned kLanes, class Element>
UNSEEN_PORTABLE void store(Element* to, const Pack<Element, kLanes>& values) {
  *reinterpret_cast<Pack<Element, kLanes>*>(to) = values;
}

template <class To, class From, unsigned kLanes>
UNSEEN_PORTABLE Pack<To, kLanes> converted(const Pack<From, kLanes>& values) {
  Pack<To, kLanes> result;
#pragma unroll
  for (unsigned lane = 0; lane < kLanes; ++lane)
    result.lane[lane] = static_cast<To>(values.lane[lane]);
  return result;
}

template <class Register, long long kRows, long long kColumns, class Element>
UNSEEN_PORTABLE Register look_up(const Element* from, int row, int column) {
  const bool inside = row >= 0 && row < kRows && column >= 0 && column < kColumns;
  return inside ? static_cast<Register>(from[row * kColumns + column]) : Register(0);
}

}  // namespace unseen::kernels

// Every formula on single elements, written once. The CPU's loops, the GPU's generated kernels and
// the double-precision reference all call these, and take their signatures from them.
#pragma once

#include "core/portable/basics.h"

// clang-format off
#define UNSEEN_FORMULAS(X)                                                                   \
  X(copy) X(negate) X(absolute) X(exponential) X(logarithm) X(logarithm_1p) X(square_root)   \
  X(sine) X(cosine) X(round_down) X(round_bf16) X(add) X(subtract) X(multiply) X(divide)     \
  X(maximum) X(minimum) X(less) X(less_equal) X(equal) X(select) X(to_real) X(to_int)        \
  X(copy_int) X(add_int) X(subtract_int) X(multiply_int) X(divide_int) X(maximum_int)        \
  X(minimum_int) X(less_int) X(less_equal_int) X(equal_int) X(select_int) X(random_unit) \
  X(multiply_add)
// clang-format on

namespace unseen::portable {

template <class Real>
struct Formulas {
  static UNSEEN_PORTABLE Real copy(Real x) { return x; }
  static UNSEEN_PORTABLE Real negate(Real x) { return -x; }
  static UNSEEN_PORTABLE Real absolute(Real x) { return ::fabs(x); }
  static UNSEEN_PORTABLE Real exponential(Real x) { return ::exp(x); }
  static UNSEEN_PORTABLE Real logarithm(Real x) { return ::log(x); }
  static UNSEEN_PORTABLE Real logarithm_1p(Real x) { return ::log1p(x); }
  static UNSEEN_PORTABLE Real square_root(Real x) { return ::sqrt(x); }
  static UNSEEN_PORTABLE Real sine(Real x) { return ::sin(x); }
  static UNSEEN_PORTABLE Real cosine(Real x) { return ::cos(x); }
  static UNSEEN_PORTABLE Real round_down(Real x) { return ::floor(x); }
  static UNSEEN_PORTABLE Real round_bf16(Real x) {
    return static_cast<float>(BFloat16(static_cast<float>(x)));
  }

  static UNSEEN_PORTABLE Real add(Real a, Real b) { return a + b; }
  static UNSEEN_PORTABLE Real subtract(Real a, Real b) { return a - b; }
  static UNSEEN_PORTABLE Real multiply(Real a, Real b) { return a * b; }
  static UNSEEN_PORTABLE Real divide(Real a, Real b) { return a / b; }
  static UNSEEN_PORTABLE Real multiply_add(Real a, Real b, Real c) { return a * b + c; }
  // A NaN on either side comes through, so that a ReLU cannot hide a run that has diverged.
  // NOLINTBEGIN(misc-redundant-expression): a != a finds NaN
  static UNSEEN_PORTABLE Real maximum(Real a, Real b) { return a != a ? a : a > b ? a : b; }
  static UNSEEN_PORTABLE Real minimum(Real a, Real b) { return a != a ? a : a < b ? a : b; }
  // NOLINTEND(misc-redundant-expression)

  // Truth is 1 or 0, ready to be multiplied or summed.
  static UNSEEN_PORTABLE Real less(Real a, Real b) { return a < b ? 1 : 0; }
  static UNSEEN_PORTABLE Real less_equal(Real a, Real b) { return a <= b ? 1 : 0; }
  static UNSEEN_PORTABLE Real equal(Real a, Real b) { return a == b ? 1 : 0; }
  static UNSEEN_PORTABLE Real select(Real test, Real a, Real b) { return test > 0 ? a : b; }

  static UNSEEN_PORTABLE Real to_real(int x) { return static_cast<Real>(x); }
  static UNSEEN_PORTABLE int to_int(Real x) {
    return static_cast<int>(::fabs(x) < Real(2147483648.0) ? x : 0);
  }

  // Integers wrap around.
  static UNSEEN_PORTABLE int copy_int(int x) { return x; }
  static UNSEEN_PORTABLE int add_int(int a, int b) { return int(unsigned(a) + unsigned(b)); }
  static UNSEEN_PORTABLE int subtract_int(int a, int b) { return int(unsigned(a) - unsigned(b)); }
  static UNSEEN_PORTABLE int multiply_int(int a, int b) { return int(unsigned(a) * unsigned(b)); }
  // Rounds down. A divisor that is not positive gives 0.
  static UNSEEN_PORTABLE int divide_int(int a, int b) {
    return b > 0 ? a / b - (a % b < 0 ? 1 : 0) : 0;
  }
  static UNSEEN_PORTABLE int maximum_int(int a, int b) { return a > b ? a : b; }
  static UNSEEN_PORTABLE int minimum_int(int a, int b) { return a < b ? a : b; }
  static UNSEEN_PORTABLE Real less_int(int a, int b) { return a < b ? 1 : 0; }
  static UNSEEN_PORTABLE Real less_equal_int(int a, int b) { return a <= b ? 1 : 0; }
  static UNSEEN_PORTABLE Real equal_int(int a, int b) { return a == b ? 1 : 0; }
  static UNSEEN_PORTABLE int select_int(Real test, int a, int b) { return test > 0 ? a : b; }

  // The middle of one of 2^23 equal parts of (0, 1): exact in a float, and never 0 or 1.
  static UNSEEN_PORTABLE Real random_unit(int key, int step, int index) {
    const auto part = static_cast<int>(philox(key, index, step) >> 9);
    return (static_cast<Real>(part) + Real(0.5)) * Real(1.0 / (1 << 23));
  }
};

}  // namespace unseen::portable

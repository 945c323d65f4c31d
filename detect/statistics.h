// Summaries of a few measurements, such as one metric over seeds.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace unseen {

// Interpolates linearly between the two nearest values, as NumPy does.
double percentile(std::vector<double> values, double percent);

struct Spread {
  double mean = 0;
  double deviation = 0;  // the sample's, with divisor count - 1; zero for one value
  int64_t count = 0;
};
Spread mean_and_spread(std::span<const double> values);

// Student's t-test on the differences first[i] - second[i], of which it needs two or more.
struct PairedTest {
  Spread difference;
  double p_value = 1;  // two-sided
};
PairedTest paired_test(std::span<const double> first, std::span<const double> second);

}  // namespace unseen

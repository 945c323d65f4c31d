#include "detect/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"

namespace unseen {
namespace {

// P(|T| < t). For whole degrees of freedom it is a finite series in θ = atan(t / √freedom).
double student_mass_within(double t, int64_t freedom) {
  const double angle = std::atan(t / std::sqrt(freedom)), cosine = std::cos(angle);
  const bool odd = freedom % 2 == 1;
  double series = 0, term = odd ? cosine : 1;
  for (int64_t power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
    series += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  series *= std::sin(angle);
  return odd ? 2 / std::numbers::pi * (angle + series) : series;
}

}  // namespace

double percentile(std::vector<double> values, double percent) {
  require(!values.empty(), "there are no values to take a percentile of");
  const double place = percent / 100 * (values.size() - 1), beyond = place - std::floor(place);
  const auto below = values.begin() + static_cast<int64_t>(place);
  std::ranges::nth_element(values, below);
  if (beyond == 0) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), beyond);
}

Spread mean_and_spread(std::span<const double> values) {
  require(!values.empty(), "there are no values to take the mean of");
  const int64_t count = std::ssize(values);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, count > 1 ? std::sqrt(squares / (count - 1)) : 0, count};
}

PairedTest paired_test(std::span<const double> first, std::span<const double> second) {
  require(first.size() == second.size() && first.size() >= 2,
          "a paired test needs two or more pairs, not {} values against {}", first.size(),
          second.size());
  std::vector<double> differences(first.size());
  std::ranges::transform(first, second, differences.begin(), std::minus{});
  const Spread difference = mean_and_spread(differences);
  if (difference.mean == 0) return {difference, 1};
  const double t = std::abs(difference.mean) * std::sqrt(difference.count) / difference.deviation;
  return {difference, std::max(0.0, 1 - student_mass_within(t, difference.count - 1))};
}

}  // namespace unseen

#include "losses/parts/class_gaussians.h"

#include <cmath>
#include <numeric>

namespace unseen {
namespace {

constexpr double kRidge = 1e-4;
constexpr int64_t kRadii = 4096;

// The length of a standard normal vector is within 10 of √width, for any number of draws.
double radius_step(int64_t width) { return (std::sqrt(width) + 10) / kRadii; }

// The chance that the longest of `draws` such vectors is at most (i + 1) steps long. One length has
// a density in proportion to r^(width − 1) exp(−r²/2), and the longest has its integral to the
// power of `draws`.
std::vector<float> longest_radius_chances(int64_t width, int64_t draws) {
  const auto log_density = [&](double r) { return (width - 1) * std::log(r) - r * r / 2; };
  std::vector<double> integral(kRadii);
  for (int64_t i = 0; i < kRadii; ++i)
    integral[i] =
        std::exp(log_density((i + 0.5) * radius_step(width)) - log_density(std::sqrt(width)));
  std::partial_sum(integral.begin(), integral.end(), integral.begin());
  std::vector<float> chances(kRadii);
  for (int64_t i = 0; i < kRadii; ++i)
    chances[i] = static_cast<float>(std::pow(integral[i] / integral.back(), draws));
  return chances;
}

Tensor outer_products(const Tensor& rows) { return matmul(transpose(rows), rows); }

}  // namespace

ClassGaussians::ClassGaussians(const Scope& scope, int64_t classes, int64_t width, int64_t draws)
    : means_(scope.state("means", {classes, width})),
      scatter_(scope.state("scatter", {width, width})),
      radius_chances_({kRadii}, longest_radius_chances(width, draws)) {}

void ClassGaussians::fit(const ClassQueues& queues) const {
  const Tensor entries = queues.entries();
  const Tensor is_used = unsqueeze(arange(entries.size(1)) < queues.counts(), 2);
  means_.assign(sum(entries, {1}) / maximum(queues.counts(), 1));
  scatter_.assign(
      outer_products(reshape(is_used * (entries - unsqueeze(means_, 1)), {-1, entries.size(2)})));
}

// About the old means, the scatter gains the added rows and loses the dropped. The mean of a class
// of n entries then shifts by δ, and measuring from there takes off n δδᵀ. All terms are centred,
// so nothing large cancels and fp32 is enough between one `fit` and the next.
void ClassGaussians::follow(const ClassQueues& queues, const ClassQueues::Exchange& exchange,
                            const Tensor& rows, const Tensor& labels) const {
  const Tensor centres = take_rows(means_, labels), n = maximum(queues.counts(), 1);
  const Tensor added = exchange.is_added * (rows - centres);
  const Tensor dropped = exchange.is_dropped * (exchange.dropped - centres);
  const Tensor shift = matmul(transpose(one_hot(labels, means_.size(0))), added - dropped) / n;
  means_.assign(means_ + shift);
  scatter_.assign(scatter_ + (outer_products(added) - outer_products(dropped) -
                              outer_products(sqrt(n) * shift)));
}

Tensor ClassGaussians::covariance(const ClassQueues& queues) const {
  return scatter_ / maximum(sum(queues.counts()), 1) + kRidge * eye(scatter_.size(0));
}

// With covariance UᵀU, a draw is mean + x U for a standard normal x, and the least likely has the
// longest x. Length and direction are independent, so we draw just that length and one direction.
Tensor ClassGaussians::least_likely(const ClassQueues& queues, Random random) const {
  const Tensor steps = row_sum(radius_chances_ < random.uniform({means_.size(0), 1})) + 0.5;
  const Tensor x = steps * radius_step(means_.size(1)) * unit(random.normal(means_.shape()));
  return means_ + matmul(x, cholesky(covariance(queues)));
}

}  // namespace unseen

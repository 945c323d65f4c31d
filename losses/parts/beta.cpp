#include "losses/parts/beta.h"

#include <cmath>

#include "core/ops.h"

namespace unseen {
namespace {

// Each is accepted more than 95% of the time, so that all fail less than once in 10^20 steps.
constexpr int64_t kCandidates = 16;

// The logarithm of a draw from Gamma(a), which itself would underflow for a small a.
//
// Marsaglia and Tsang's rejection method gives Gamma(a + 1). A step cannot loop, so it tries a
// fixed number of candidates at once. Multiplying by U^(1/a) then gives Gamma(a).
Tensor log_gamma_draw(Random& random, double a) {
  const double d = a + 2.0 / 3;
  const Tensor x = random.normal({kCandidates});
  const Tensor log_v = 3 * log(maximum(1 + x / std::sqrt(9 * d), 1e-30));
  const Tensor is_accepted =
      log(random.uniform({kCandidates})) < square(x) / 2 + d * (1 - exp(log_v) + log_v);
  return std::log(d) + gather(log_v, {argmax(is_accepted)}) + log(random.uniform({})) / a;
}

}  // namespace

// X / (X + Y) is Beta(a, b) when X is Gamma(a) and Y is Gamma(b).
Tensor draw_beta(Random& random, double a, double b) {
  const Tensor log_x = log_gamma_draw(random, a);
  return sigmoid(log_x - log_gamma_draw(random, b));
}

}  // namespace unseen

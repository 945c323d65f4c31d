#include "core/random.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/ops/internal.h"

namespace unseen {
namespace {

using portable::philox;

constexpr double kTurn = 2 * std::numbers::pi;

uint32_t make_key(uint64_t seed, std::string_view purpose) {
  uint32_t key = philox(0, static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32));
  for (const unsigned char letter : purpose) key = philox(key, letter, 0);
  return key;
}

}  // namespace

Random::Random(uint64_t seed, std::string_view purpose, const Tensor& step)
    : key_(make_key(seed, purpose)), step_(to_int(step)) {}

Tensor Random::uniform(const Shape& shape) {
  const auto key = static_cast<int32_t>(philox(key_, draws_++, 1));
  return internal::apply(Formula::random_unit,
                         {key, step_, internal::iota(Layout::contiguous(shape))});
}

Tensor Random::uniform(const Shape& shape, double low, double high) {
  return low + (high - low) * uniform(shape);
}

// Box and Muller's transform.
Tensor Random::normal(const Shape& shape) {
  const Tensor radius = sqrt(-2 * log(uniform(shape)));
  return radius * cos(kTurn * uniform(shape));
}

Tensor Random::bernoulli(const Shape& shape, double probability) {
  return uniform(shape) < probability;
}

Tensor Random::integers(const Shape& shape, int64_t below) {
  require(below > 0 && below <= 1 << 23, "integers: cannot draw from {} values", below);
  return minimum(to_int(uniform(shape) * below), below - 1);
}

// The rank of each of `count` random keys, with ties settled by position.
Tensor Random::permutation(int64_t count) {
  const Tensor others = uniform({count}), own = unsqueeze(others, 1);
  const Tensor is_earlier = arange(count) < unsqueeze(arange(count), 1);
  return to_int(sum(where(is_earlier, others <= own, others < own), {1}));
}

HostRandom::HostRandom(uint64_t seed, std::string_view purpose, uint32_t step)
    : key_(make_key(seed, purpose)), step_(step) {}

uint32_t HostRandom::bits() { return philox(key_, draws_++, step_); }

double HostRandom::uniform() { return (bits() + 0.5) * 0x1p-32; }

double HostRandom::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(kTurn * uniform());
}

uint32_t HostRandom::below(uint32_t limit) {
  const uint64_t high = bits();
  return static_cast<uint32_t>((high << 32 | bits()) % limit);
}

// Fisher and Yates's shuffle. std::shuffle would differ between standard libraries.
std::vector<int32_t> HostRandom::permutation(int64_t count) {
  std::vector<int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

}  // namespace unseen

// A pooled image is an elementwise function of a few strided views, so it fuses like any other.
#include <cmath>

#include "core/ops/internal.h"

namespace unseen {
namespace {

void check(const char* op, const Tensor& x, Window window) {
  if (x.rank() != 4 || window.size < 1 || window.stride < 1 || window.padding < 0 ||
      2 * window.padding > window.size ||
      std::min(x.size(1), x.size(2)) + 2 * window.padding < window.size)
    fail("{}: a window of {} with stride {} and padding {} does not fit images {}", op, window.size,
         window.stride, window.padding, to_string(x.shape()));
}

Tensor bordered(const Tensor& x, int64_t padding, double fill) {
  if (padding == 0) return x;
  const Tensor padded = pad(pad(x, 1, padding, padding), 2, padding, padding);
  const auto inside = [&](int axis) {
    const Tensor at = coordinate(padded.shape(), axis);
    return (at >= padding) * (at < padding + x.size(axis));
  };
  return where(inside(1) * inside(2), padded, fill);
}

// For each place in the window, in reading order, the image of the pixels that fall there.
Tensors taps(const Tensor& x, Window window, double fill) {
  const Tensor image = bordered(x, window.padding, fill);
  const auto along = [&](const Tensor& from, int axis, int64_t place) {
    return slice(from, axis, place, from.size(axis) - window.size + 1 + place, window.stride);
  };
  Tensors all;
  for (int64_t row = 0; row < window.size; ++row)
    for (int64_t column = 0; column < window.size; ++column)
      all.push_back(along(along(image, 1, row), 2, column));
  return all;
}

bool tiles_exactly(const Tensor& x, Window window) {
  return window.stride == window.size && window.padding == 0 && x.size(1) % window.size == 0 &&
         x.size(2) % window.size == 0;
}

// [N, P, Q, C] to [N, P, size, Q, size, C]: each value over its window, in the input's order.
Tensor over_windows(const Tensor& pooled, int64_t size) {
  const Shape& s = pooled.shape();
  return broadcast_to(reshape(pooled, {s[0], s[1], 1, s[2], 1, s[3]}),
                      {s[0], s[1], size, s[2], size, s[3]});
}

}  // namespace

Tensor max_pool(const Tensor& x, Window window) {
  check("max_pool", x, window);
  const Tensors places = taps(x, window, -HUGE_VAL);
  Tensor largest = places[0], winner = Tensor::full(largest.shape(), 0);
  for (size_t place = 1; place < places.size(); ++place) {
    winner = where(places[place] > largest, place, winner);
    largest = maximum(largest, places[place]);
  }
  if (!tiles_exactly(x, window)) return largest;

  // Each pixel is in one window, so it need only ask whether it won there.
  const auto to_winners = [=, from = x.shape(), size = window.size](const Tensor& g) {
    const Tensor spread = over_windows(g, size);
    Layout place_in_window{0, {}};
    for (const int64_t extent : spread.shape()) place_in_window.axes.push_back({extent, 0});
    place_in_window.axes[2].stride = size;
    place_in_window.axes[4].stride = 1;
    const Tensor won = over_windows(winner, size) == internal::iota(place_in_window);
    return reshape(where(won, spread, 0), from);
  };
  return with_rules(largest, {{x, to_winners}});
}

Tensor average_pool(const Tensor& x, Window window) {
  check("average_pool", x, window);
  Tensor total;
  for (const Tensor& tap : taps(x, window, 0)) total = total.defined() ? total + tap : tap;
  if (tiles_exactly(x, window))
    total = with_rules(total, {{x, [from = x.shape(), size = window.size](const Tensor& g) {
                                  return reshape(over_windows(g, size), from);
                                }}});
  return total / (window.size * window.size);
}

}  // namespace unseen

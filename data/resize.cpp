// Pillow's antialiased bilinear filter: a triangle as wide as the reduction, weights
// in 22-bit fixed point, first across and then down, rounding to bytes after each pass.
// Only the pixels that the crop keeps are computed.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "data/image.h"

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define WITH_WIDE_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define WITH_WIDE_VECTORS
#endif

namespace unseen {
namespace {

constexpr int kBits = 22;
constexpr int32_t kHalf = 1 << (kBits - 1);

// The stretch of the source that makes one output pixel.
struct Window {
  int64_t first;
  std::vector<int32_t> weights;

  int64_t end() const { return first + std::ssize(weights); }
};

Window window_at(double centre, double reach, int64_t length) {
  const auto first = std::max<int64_t>(centre - reach + 0.5, 0);
  const auto end = std::min<int64_t>(centre + reach + 0.5, length);
  const auto height = [&](int64_t i) {
    return std::max(0.0, 1 - std::abs((i - centre + 0.5) * (1 / reach)));
  };
  double total = 0;
  for (int64_t i = first; i < end; ++i) total += height(i);
  Window window{first, std::vector<int32_t>(end - first)};
  for (int64_t i = first; i < end; ++i)
    window.weights[i - first] = static_cast<int32_t>(height(i) / total * (1 << kBits) + 0.5);
  return window;
}

std::vector<Window> windows_along(int64_t length, int64_t shorter, int64_t size) {
  const int64_t resized = length * size / shorter;
  const auto offset = static_cast<int64_t>(std::nearbyint((resized - size) / 2.0));  // half to even
  const double scale = static_cast<double>(length) / resized;
  std::vector<Window> windows(size);
  for (int64_t i = 0; i < size; ++i)
    windows[i] = window_at((offset + i + 0.5) * scale, std::max(scale, 1.0), length);
  return windows;
}

uint8_t to_byte(uint32_t sum) { return std::min<uint32_t>(sum >> kBits, 255); }

WITH_WIDE_VECTORS
void filter_across(const uint8_t* row, const std::vector<Window>& windows, uint8_t* out) {
  using Channels = uint32_t __attribute__((vector_size(16)));
  for (const Window& window : windows) {
    Channels sum = Channels{} + kHalf;
    const uint8_t* pixel = row + window.first * 3;
    for (const uint32_t weight : window.weights) {
      uint32_t packed = 0;
      std::memcpy(&packed, pixel, 4);
      sum += ((Channels{} + packed) >> Channels{0, 8, 16, 24} & 255) * weight;
      pixel += 3;
    }
    for (int channel = 0; channel < 3; ++channel) *out++ = to_byte(sum[channel]);
  }
}

WITH_WIDE_VECTORS
void filter_down(const uint8_t* rows, const Window& window, std::vector<int32_t>& row_sums,
                 uint8_t* out) {
  const int64_t length = std::ssize(row_sums);
  int32_t* const sums = row_sums.data();
  std::fill_n(sums, length, kHalf);
  for (const int32_t weight : window.weights) {
#pragma omp simd
    for (int64_t i = 0; i < length; ++i) sums[i] += rows[i] * weight;
    rows += length;
  }
#pragma omp simd
  for (int64_t i = 0; i < length; ++i) out[i] = to_byte(sums[i]);
}

}  // namespace

void resize_and_crop(const Image& image, int64_t size, uint8_t* out) {
  if (image.width() == size && image.height() == size) {
    std::memcpy(out, image.at(0, 0), image.byte_count());
    return;
  }
  const int64_t shorter = std::min(image.width(), image.height());
  const std::vector<Window> across = windows_along(image.width(), shorter, size);
  const std::vector<Window> down = windows_along(image.height(), shorter, size);
  const int64_t top = down.front().first;
  Image narrow(size, down.back().end() - top);
  for (int64_t y = 0; y < narrow.height(); ++y)
    filter_across(image.at(0, top + y), across, narrow.at(0, y));
  std::vector<int32_t> sums(size * 3);
  for (int64_t y = 0; y < size; ++y)
    filter_down(narrow.at(0, down[y].first - top), down[y], sums, out + y * size * 3);
}

}  // namespace unseen

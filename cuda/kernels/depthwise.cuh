// A depthwise convolution, in which no channel meets another. A thread has a few neighbouring
// channels of one small tile of pixels. It loads each pixel that the tile depends on once, and adds
// it to all the sums that want it. Every size is a constant, so the loops unroll into registers.
#pragma once

#include "cuda/kernels/fused.cuh"

namespace unseen::kernels {

// One direction across the image. Pixel p of y meets pixel p · stride − padding + t of x through
// tap t. Tiles are cut from y, or for the input's gradient from x, and the other is the source.
template <bool kTilesX, int kX, int kTapCount, int kStride, int kPadding, int kTileLength>
struct Axis {
  static_assert(!kTilesX || kTileLength % kStride == 0, "all tiles must meet the taps alike");
  static constexpr int kTaps = kTapCount, kTile = kTileLength;
  static constexpr int kY = (kX + 2 * kPadding - kTaps) / kStride + 1;
  static constexpr int kTiled = kTilesX ? kX : kY, kSource = kTilesX ? kY : kX;
  static constexpr int kTiles = (kTiled + kTile - 1) / kTile;

  // A tile depends on the source's pixels from origin + kFirst to origin + kLast.
  static constexpr int kFirst = kTilesX ? -((kTaps - 1 - kPadding) / kStride) : -kPadding;
  static constexpr int kLast =
      kTilesX ? (kTile - 1 + kPadding) / kStride : (kTile - 1) * kStride - kPadding + kTaps - 1;
  static UNSEEN_PORTABLE int origin(int tile) {
    return tile * (kTilesX ? kTile / kStride : kTile * kStride);
  }

  // Between pixel i of the tile and pixel origin + a of the source; −1 if there is none.
  static UNSEEN_PORTABLE int tap(int i, int a) {
    const int t = kPadding + (kTilesX ? i - a * kStride : a - i * kStride);
    return t >= 0 && t < kTaps ? t : -1;
  }
};

// One thread's tile. `index` counts tiles through the whole batch.
template <class Down, class Across, unsigned kChannels, unsigned kLanes>
class Depthwise {
 public:
  static constexpr int kTaps = Down::kTaps * Across::kTaps, kPixels = Down::kTile * Across::kTile;
  using Reals = Pack<float, kLanes>;

  UNSEEN_PORTABLE Depthwise(unsigned index, unsigned channel)
      : image_(index / (Down::kTiles * Across::kTiles)),
        channel_(channel),
        down_(static_cast<int>(index / Across::kTiles % Down::kTiles)),
        across_(static_cast<int>(index % Across::kTiles)) {}

  // y from x, or dx from dy.
  template <class Element>
  UNSEEN_PORTABLE void filter(const Element* source, const Element* w, Element* tiled) const {
    // The taps of these channels lie together, one channel's after another's.
    Reals weights[kTaps], sums[kPixels] = {};
#pragma unroll
    for (unsigned i = 0; i < kTaps; ++i)
      weights[i] = converted<float>(load<kLanes>(w + (channel_ * kTaps + i * kLanes)));
    for_each_product(source, [&](int pixel, int tap, unsigned lane, float value) {
      const unsigned at = lane * kTaps + tap;
      sums[pixel].lane[lane] += value * weights[at / kLanes].lane[at % kLanes];
    });
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel)
      if (const Place place = in_tile(pixel); place.is_inside)
        store(tiled + place.offset, converted<Element>(sums[pixel]));
  }

  // Adds this tile's share of dw, tap by tap.
  template <class Element>
  UNSEEN_PORTABLE void correlate(const Element* x, const Element* dy, Reals* running) const {
    Reals slopes[kPixels];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) slopes[pixel] = read(dy, in_tile(pixel));
    for_each_product(x, [&](int pixel, int tap, unsigned lane, float value) {
      running[tap].lane[lane] += value * slopes[pixel].lane[lane];
    });
  }

 private:
  struct Place {
    long long offset;  // in 64 bits, neighbours differ by a constant that a load adds for free
    bool is_inside;
  };

  // Pixel (top + i, left + j) of an image.
  template <int kHeight, int kWidth>
  UNSEEN_PORTABLE Place at(int top, int left, long long i, long long j) const {
    const long long corner =
        ((1LL * image_ * kHeight + top) * kWidth + left) * kChannels + channel_;
    const int row = top + static_cast<int>(i), column = left + static_cast<int>(j);
    return {corner + (i * kWidth + j) * kChannels,
            row >= 0 && row < kHeight && column >= 0 && column < kWidth};
  }

  UNSEEN_PORTABLE Place in_tile(int pixel) const {
    return at<Down::kTiled, Across::kTiled>(down_ * Down::kTile, across_ * Across::kTile,
                                            pixel / Across::kTile, pixel % Across::kTile);
  }

  // Zeros from outside, and not a jump, so that all of a tile's loads can be under way at once.
  template <class Element>
  static UNSEEN_PORTABLE Reals read(const Element* from, Place place) {
    return converted<float>(place.is_inside ? load<kLanes>(from + place.offset)
                                            : Pack<Element, kLanes>{});
  }

  // Calls add(pixel of the tile, tap, lane, the source's value) for every three that meet.
  template <class Element, class Add>
  UNSEEN_PORTABLE void for_each_product(const Element* source, Add add) const {
#pragma unroll
    for (int a = Down::kFirst; a <= Down::kLast; ++a) {
#pragma unroll
      for (int b = Across::kFirst; b <= Across::kLast; ++b) {
        const Place place =
            at<Down::kSource, Across::kSource>(Down::origin(down_), Across::origin(across_), a, b);
        // Where one tile is the whole image, the compiler knows which pixels are padding.
        if (Down::kTiles * Across::kTiles == 1 && !place.is_inside) continue;
        const Reals values = read(source, place);
#pragma unroll
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const int r = Down::tap(pixel / Across::kTile, a),
                    s = Across::tap(pixel % Across::kTile, b);
          if (r < 0 || s < 0) continue;
#pragma unroll
          for (unsigned lane = 0; lane < kLanes; ++lane)
            add(pixel, r * Across::kTaps + s, lane, values.lane[lane]);
        }
      }
    }
  }

  unsigned image_, channel_;
  int down_, across_;
};

// In both, a row of the frame is a tile and a column is a channel.
template <class Frame, class Tile, class Element>
UNSEEN_PORTABLE void depthwise_filter(const Element* source, const Element* w, Element* result) {
  Frame::map([=](unsigned row, unsigned column) { Tile(row, column).filter(source, w, result); });
}

template <class Frame, class Tile, class Element>
UNSEEN_PORTABLE void depthwise_weight_gradient(const Element* x, const Element* dy, Element* dw,
                                               float* partial, unsigned* tickets) {
  const auto body = [=](unsigned row, unsigned column, typename Tile::Reals* running) {
    Tile(row, column).correlate(x, dy, running);
  };
  const auto finish = [=](unsigned channel, const float* totals) {
#pragma unroll
    for (int tap = 0; tap < Tile::kTaps; ++tap)
      dw[channel * Tile::kTaps + tap] = static_cast<Element>(totals[tap]);
  };
  Frame::template reduce<Tile::kTaps, 0, 1>(body, finish, partial, tickets);
}

}  // namespace unseen::kernels

// A 2x2 tile Y of the output comes from a 4x4 patch d of the input and a 3x3 filter g as
//
//   Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A          (Lavin and Gray, 2016)
//
// The sum over channels goes inside the brackets, where it is one matrix product for each of the 16
// places. The input's gradient is the same convolution with the filter turned round. Y is linear
// in g, so the filter's gradient is Gᵀ [(A dY Aᵀ) ⊙ (Bᵀ d B)] G, summed over tiles.
//
// The constants are all 1 or 1/2, so this rounds no worse than the definition. Larger tiles would.
#include "cpu/winograd.h"

#include <omp.h>

#include <algorithm>

namespace unseen::cpu {
namespace {

using Pass = op::Convolution::Pass;

constexpr int kPlaces = 16;
constexpr int64_t kGap = 16;  // a cache line between planes, so that they do not share cache sets
// Tiles are taken a chunk at a time, so that their transforms stay in the cache. Up to this many
// weights in a place, all the filters fit in one core's cache, and each thread takes small chunks
// of its own. Otherwise the threads share large chunks, and each reads only some of the places.
constexpr int64_t kFewWeights = int64_t{128} * 128, kOwnChunk = 64, kSharedChunk = 512;

template <int kRows, int kColumns>
struct Matrix {
  float at[kRows][kColumns];

  constexpr Matrix<kColumns, kRows> transposed() const {
    Matrix<kColumns, kRows> other{};
    for (int i = 0; i < kRows; ++i)
      for (int j = 0; j < kColumns; ++j) other.at[j][i] = at[i][j];
    return other;
  }
};
constexpr Matrix<4, 4> kBT{{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}};
constexpr Matrix<4, 3> kG{{{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
constexpr Matrix<4, 2> kA{{{1, 0}, {1, 1}, {1, -1}, {0, -1}}};

constexpr auto kAT = kA.transposed();
constexpr auto kGT = kG.transposed();

// Each place of a small square points at its run of channels.
using Places = std::array<float*, kPlaces>;

// Y = M Xᵀ. Unrolled, the zeros and ones of M cost nothing.
template <int kOut, int kIn, int kWidth>
[[gnu::always_inline]] inline void half_transform(const Matrix<kOut, kIn>& m,
                                                  const float (&x)[kWidth][kIn],
                                                  float (&y)[kOut][kWidth]) {
#pragma GCC unroll 16
  for (int at = 0; at < kOut * kWidth; ++at) {
    float total = -0.0F;  // adding to −0 changes nothing, so the compiler may drop it
#pragma GCC unroll 4
    for (int k = 0; k < kIn; ++k)
      if (m.at[at / kWidth][k] != 0) total += m.at[at / kWidth][k] * x[at % kWidth][k];
    y[at / kWidth][at % kWidth] = total;
  }
}

// out = M in Mᵀ, for each channel.
template <int kOut, int kIn>
[[gnu::always_inline]] inline void transform(const Matrix<kOut, kIn>& m, Places in, Places out,
                                             int64_t channels) {
#pragma GCC ivdep
  for (int64_t c = 0; c < channels; ++c) {
    float x[kIn][kIn], half[kOut][kIn], y[kOut][kOut];
#pragma GCC unroll 16
    for (int i = 0; i < kIn * kIn; ++i) x[i / kIn][i % kIn] = in[i][c];
    half_transform(m, x, half);
    half_transform(m, half, y);
#pragma GCC unroll 16
    for (int i = 0; i < kOut * kOut; ++i) out[i][c] = y[i / kOut][i % kOut];
  }
}

enum class Transform { patch, filter, tile, to_tile, to_filter };

UNSEEN_VECTORISED void transform(Transform which, const Places& in, const Places& out,
                                 int64_t channels) {
  switch (which) {
    case Transform::patch: return transform(kBT, in, out, channels);
    case Transform::filter: return transform(kG, in, out, channels);
    case Transform::tile: return transform(kA, in, out, channels);
    case Transform::to_tile: return transform(kAT, in, out, channels);
    case Transform::to_filter: return transform(kGT, in, out, channels);
  }
}

// [16, rows, width]
struct Planes {
  float* data;
  int64_t rows, width;

  int64_t pitch() const { return rows * width + kGap; }
  float* end() const { return data + kPlaces * pitch(); }
  float* row(int64_t place, int64_t index) const { return data + place * pitch() + index * width; }
  Places places(int64_t index) const {
    Places all;
    for (int place = 0; place < kPlaces; ++place) all[place] = row(place, index);
    return all;
  }
};

class Winograd {
 public:
  Winograd(const op::Convolution& conv, std::array<float*, 3> xwy, Gemm gemm)
      : conv_(conv),
        x_(xwy[0]),
        w_(xwy[1]),
        y_(xwy[2]),
        gemm_(gemm),
        tiles_across_(divide_up(conv.width, 2)),
        tiles_per_image_(tiles_across_ * divide_up(conv.height, 2)),
        tiles_(conv.images * tiles_per_image_),
        works_alone_(conv.channels * conv.filters <= kFewWeights),
        chunk_(divide_up(
            tiles_, std::max<int64_t>(tiles_ / (works_alone_ ? kOwnChunk : kSharedChunk), 1))) {}

  void operator()() const {
    const int64_t channels = conv_.channels, filters = conv_.filters;
    const int64_t crews =
        works_alone_ ? std::min<int64_t>(omp_get_max_threads(), divide_up(tiles_, chunk_)) : 1;
    const int64_t floats =
        kPlaces * (filters * channels + chunk_ * (channels + filters) + 3 * kGap);
    float* const memory = reinterpret_cast<float*>(scratch(crews * floats * sizeof(float)));
    const Planes u{memory, filters, channels};
    const bool makes_filters = conv_.pass == Pass::weight_gradient;

    if (!makes_filters) transform_filters(u);
    const auto work = [&](int64_t crew) {
      const Planes own_u{memory + crew * floats, filters, channels};
      const Planes of_x{own_u.end(), chunk_, channels}, of_y{of_x.end(), chunk_, filters};
      for (int64_t first = crew * chunk_; first < tiles_; first += crews * chunk_)
        run_chunk(first, of_x, makes_filters ? own_u : u, of_y, first > crew * chunk_);
    };
    if (works_alone_) {
#pragma omp parallel for schedule(static)
      for (int64_t crew = 0; crew < crews; ++crew) work(crew);
    } else {
#pragma omp parallel
      work(0);
    }
    if (!makes_filters) return;
    for (int64_t crew = 1; crew < crews; ++crew)
      for (int64_t i = 0; i < kPlaces * u.pitch(); ++i) memory[i] += memory[crew * floats + i];
    transform_filters(u);
  }

 private:
  // Among the threads of the crew.
  template <class Item>
  void share(int64_t count, Item item) const {
    if (works_alone_) {
      for (int64_t index = 0; index < count; ++index) item(index);
      return;
    }
#pragma omp for schedule(static)
    for (int64_t index = 0; index < count; ++index) item(index);
  }

  void run_chunk(int64_t first, Planes of_x, Planes u, Planes of_y, bool adds) const {
    const int64_t count = std::min(chunk_, tiles_ - first), channels = of_x.width,
                  filters = of_y.width;
    if (conv_.pass == Pass::forward) {
      transform_image(Transform::patch, x_, of_x, first, count);
      multiply({1, count, channels, filters, false, true}, of_x, u, of_y, false);
      transform_image(Transform::to_tile, y_, of_y, first, count);
    } else if (conv_.pass == Pass::input_gradient) {
      transform_image(Transform::patch, y_, of_y, first, count);
      multiply({1, count, filters, channels, false, false}, of_y, u, of_x, false);
      transform_image(Transform::to_tile, x_, of_x, first, count);
    } else {
      transform_image(Transform::patch, x_, of_x, first, count);
      transform_image(Transform::tile, y_, of_y, first, count);
      multiply({1, filters, count, channels, true, false}, of_y, of_x, u, adds);
    }
  }

  void transform_filters(Planes u) const {
#pragma omp parallel for schedule(static)
    for (int64_t k = 0; k < conv_.filters; ++k) {
      Places taps{};
      for (int tap = 0; tap < 9; ++tap)
        taps[conv_.pass == Pass::input_gradient ? 8 - tap : tap] = w_ + (k * 9 + tap) * u.width;
      if (conv_.pass == Pass::weight_gradient)
        transform(Transform::to_filter, u.places(k), taps, u.width);
      else
        transform(Transform::filter, taps, u.places(k), u.width);
    }
  }

  void transform_image(Transform which, float* image, Planes planes, int64_t first,
                       int64_t count) const {
    std::vector<float> outside(planes.width);  // zeros to read, or somewhere to write
    const int side = which == Transform::patch ? 4 : 2, margin = (side - 2) / 2;
    share(count, [&](int64_t index) {
      const int64_t n = (first + index) / tiles_per_image_,
                    tile = (first + index) % tiles_per_image_;
      const int64_t top = tile / tiles_across_ * 2 - margin,
                    left = tile % tiles_across_ * 2 - margin;
      Places pixels{};
      float** pixel = pixels.data();
      for (int64_t i = top; i < top + side; ++i)
        for (int64_t j = left; j < left + side; ++j)
          *pixel++ = i >= 0 && i < conv_.height && j >= 0 && j < conv_.width
                         ? image + ((n * conv_.height + i) * conv_.width + j) * planes.width
                         : outside.data();
      if (which == Transform::to_tile)
        transform(which, planes.places(index), pixels, planes.width);
      else
        transform(which, pixels, planes.places(index), planes.width);
    });
  }

  // With more threads than places, each product is cut by its rows.
  void multiply(op::Matmul whole, Planes a, Planes b, Planes c, bool adds) const {
    const int64_t parts = works_alone_ ? 1 : divide_up(omp_get_num_threads(), kPlaces),
                  rows = divide_up(whole.rows, parts);
    share(kPlaces * parts, [&](int64_t job) {
      const int64_t place = job / parts, first = job % parts * rows;
      op::Matmul part = whole;
      part.rows = std::min(rows, whole.rows - first);
      const float* const left = whole.transpose_a ? a.row(place, 0) + first : a.row(place, first);
      if (part.rows > 0)
        gemm_(part, left, a.width, b.row(place, 0), b.width, c.row(place, first), adds);
    });
  }

  op::Convolution conv_;
  float *x_, *w_, *y_;
  Gemm gemm_;
  int64_t tiles_across_, tiles_per_image_, tiles_;
  bool works_alone_;
  int64_t chunk_;
};

}  // namespace

// With few channels, the transforms would cost more than the products that they save.
bool suits_winograd(const op::Convolution& conv) {
  return conv.kernel_height == 3 && conv.kernel_width == 3 && conv.stride == 1 &&
         conv.padding == 1 && conv.groups == 1 && std::min(conv.channels, conv.filters) >= 64 &&
         std::min(conv.height, conv.width) > 1;
}

Job winograd_job(const op::Convolution& conv, float* first, float* second, float* out, Gemm gemm) {
  return Winograd(conv, conv.as_xwy(first, second, out), gemm);
}

}  // namespace unseen::cpu

// A square tile Y of the output comes from a 3x3 filter g and a patch d of the input, two pixels
// wider than the tile, as
//
//   Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A          (Lavin and Gray, 2016)
//
// The sum over channels goes inside the brackets, where it is one matrix product for each place of
// the patch. The input's gradient is the same convolution with the filter turned round. Y is linear
// in g, so the filter's gradient is Gᵀ [(A dY Aᵀ) ⊙ (Bᵀ d B)] G, summed over tiles.
#include "cpu/winograd.h"

#include <omp.h>

#include <algorithm>

#include "cpu/winograd_transforms.h"

namespace unseen::cpu {
namespace {

using Pass = op::Convolution::Pass;

constexpr int64_t kGap = 16;  // a cache line between planes, so that they do not share cache sets
// Tiles are taken a chunk at a time, so that their transforms stay in the cache.
constexpr int64_t kSmallChunk = 64, kLargeChunk = 256;
constexpr int64_t kLeastRows = 16;  // in one thread's part of a product
constexpr int64_t kSlab = 16;       // channels of the filters that are transposed together

// Tiles of four need 36 products for 16 pixels and tiles of two 16 for 4, but the larger waste more
// where they overhang the image. They also round three times as much. That is lost in a score or a
// gradient, or beside bf16's own rounding. But in fp32 training's forward pass it decides ReLUs,
// each of which moves a gradient far more.
int64_t tile_side(const op::Convolution& conv, DType type, bool trains) {
  if (trains && type == DType::f32 && conv.pass == Pass::forward) return 2;
  const auto products = [&](int64_t side) {
    return (side + 2) * (side + 2) * divide_up(conv.height, side) * divide_up(conv.width, side);
  };
  return products(4) < products(2) ? 4 : 2;
}

// A thread that takes chunks of its own reads all the filters, which pays if a place has few
// weights and the thread has many tiles. Otherwise the threads share a chunk, and divide its
// places.
bool can_work_alone(int64_t weights, int64_t tiles) {
  constexpr int64_t kFewWeights = int64_t{128} * 128, kWeightsPerTile = 128;
  return weights <= std::min(kFewWeights, kWeightsPerTile * tiles / omp_get_max_threads());
}

// [places, rows, width]
struct Planes {
  float* data;
  int64_t count, rows, width;

  int64_t pitch() const { return rows * width + kGap; }
  float* end() const { return data + count * pitch(); }
  float* row(int64_t place, int64_t index) const { return data + place * pitch() + index * width; }
  Places places(int64_t index) const {
    Places all;
    for (int place = 0; place < count; ++place) all[place] = row(place, index);
    return all;
  }
};

class Winograd {
 public:
  Winograd(const op::Convolution& conv, std::array<Address, 3> xwy, Gemm gemm, int64_t tile)
      : conv_(conv),
        x_(xwy[0]),
        w_(xwy[1]),
        y_(xwy[2]),
        gemm_(gemm),
        tile_(tile),
        places_((tile_ + 2) * (tile_ + 2)),
        tiles_across_(divide_up(conv.width, tile_)),
        tiles_per_image_(tiles_across_ * divide_up(conv.height, tile_)),
        tiles_(conv.images * tiles_per_image_),
        works_alone_(can_work_alone(conv.channels * conv.filters, tiles_)),
        chunk_(divide_up(tiles_, chunk_count())) {}

  void operator()() const {
    const int64_t channels = conv_.channels, filters = conv_.filters;
    const int64_t crews =
        works_alone_ ? std::min<int64_t>(omp_get_max_threads(), divide_up(tiles_, chunk_)) : 1;
    const int64_t floats =
        places_ * (filters * channels + chunk_ * (channels + filters) + 3 * kGap);
    float* const memory = reinterpret_cast<float*>(scratch(crews * floats * sizeof(float)));
    const bool is_forward = conv_.pass == Pass::forward;
    const bool makes_filters = conv_.pass == Pass::weight_gradient;
    const Planes u{memory, places_, is_forward ? channels : filters,
                   is_forward ? filters : channels};

    if (is_forward)
      transform_transposed_filters(u);
    else if (!makes_filters)
      transform_filters(u);
    const auto work = [&](int64_t crew) {
      const Planes own_u{memory + crew * floats, places_, filters, channels};
      const Planes of_x{own_u.end(), places_, chunk_, channels},
          of_y{of_x.end(), places_, chunk_, filters};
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
#pragma omp parallel for schedule(static) if (crews > 1)
    for (int64_t place = 0; place < places_; ++place) {
      float* const sums = u.row(place, 0);
      for (int64_t crew = 1; crew < crews; ++crew)
        for (int64_t i = 0; i < filters * channels; ++i) sums[i] += sums[crew * floats + i];
    }
    transform_filters(u);
  }

 private:
  int64_t chunk_count() const {
    const int64_t threads = omp_get_max_threads();
    if (works_alone_) return round_up(std::max<int64_t>(tiles_ / kSmallChunk, 1), threads);
    // More threads have more cache between them.
    const int64_t shared = std::clamp(threads * kSmallChunk / 2, kSmallChunk, kLargeChunk);
    return std::max<int64_t>(tiles_ / shared, 1);
  }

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
      multiply({1, count, channels, filters, false, false}, of_x, u, of_y, false);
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
        taps[conv_.pass == Pass::input_gradient ? 8 - tap : tap] = w_.at((k * 9 + tap) * u.width);
      if (conv_.pass == Pass::weight_gradient)
        transform(Transform::to_filter, tile_, w_.type, u.places(k), taps, u.width);
      else
        transform(Transform::filter, tile_, w_.type, taps, u.places(k), u.width);
    }
  }

  // To [channel, filter]. A product whose second factor is transposed takes up to a third longer.
  void transform_transposed_filters(Planes u) const {
    const int64_t runs = conv_.filters * 9;
#pragma omp parallel
    {
      std::vector<float> slab;  // [filter, tap, kSlab]
      std::vector<float> by_tap(runs);
#pragma omp for schedule(static) nowait
      for (int64_t first = 0; first < conv_.channels; first += kSlab) {
        const int64_t count = std::min(kSlab, conv_.channels - first);
        slab.resize(runs * kSlab);
        for (int64_t run = 0; run < runs; ++run)
          read_reals(&slab[run * kSlab], w_, run * conv_.channels + first, count);
        for (int64_t c = 0; c < count; ++c) {
          Places taps{};
          for (int tap = 0; tap < 9; ++tap) taps[tap] = &by_tap[tap * u.width];
          for (int64_t k = 0; k < u.width; ++k)
            for (int tap = 0; tap < 9; ++tap)
              by_tap[tap * u.width + k] = slab[(k * 9 + tap) * kSlab + c];
          transform(Transform::filter, tile_, DType::f32, taps, u.places(first + c), u.width);
        }
      }
    }
  }

  void transform_image(Transform which, Address image, Planes planes, int64_t first,
                       int64_t count) const {
    std::vector<float> outside(planes.width);  // zeros to read, or somewhere to write
    const int64_t margin = which == Transform::patch ? 1 : 0, side = tile_ + 2 * margin;
    const int64_t end = conv_.images * conv_.height * conv_.width * planes.width;
    share(count, [&](int64_t index) {
      const int64_t n = (first + index) / tiles_per_image_,
                    tile = (first + index) % tiles_per_image_;
      const int64_t top = tile / tiles_across_ * tile_ - margin,
                    left = tile % tiles_across_ * tile_ - margin;
      Places pixels;
      pixels.fill(outside.data());
      for (int64_t i = std::max<int64_t>(top, 0); i < std::min(top + side, conv_.height); ++i) {
        const int64_t line = (n * conv_.height + i) * conv_.width;
        for (int64_t j = std::max<int64_t>(left, 0); j < std::min(left + side, conv_.width); ++j)
          pixels[(i - top) * side + j - left] = image.at((line + j) * planes.width);
        const int64_t next_tile = (line + left + side) * planes.width;
        image.prefetch(next_tile, std::min(next_tile + tile_ * planes.width, end));
      }
      if (which == Transform::to_tile)
        transform(which, tile_, image.type, planes.places(index), pixels, planes.width);
      else
        transform(which, tile_, image.type, pixels, planes.places(index), planes.width);
    });
  }

  // The threads seldom divide the places, so each takes an equal run of all the products' rows.
  void multiply(op::Matmul whole, Planes a, Planes b, Planes c, bool adds) const {
    const int64_t threads = works_alone_ ? 1 : omp_get_num_threads();
    const int64_t strips = std::max<int64_t>(whole.rows / kLeastRows, 1);  // in each product
    share(threads, [&](int64_t thread) {
      const int64_t end = (thread + 1) * places_ * strips / threads;
      for (int64_t strip = thread * places_ * strips / threads; strip < end;) {
        const int64_t place = strip / strips, first = strip % strips * whole.rows / strips;
        strip = std::min(end, (place + 1) * strips);
        op::Matmul part = whole;
        part.rows = (strip - place * strips) * whole.rows / strips - first;
        const float* const left = whole.transpose_a ? a.row(place, 0) + first : a.row(place, first);
        gemm_(part, left, a.width, b.row(place, 0), b.width, c.row(place, first), adds);
      }
    });
  }

  op::Convolution conv_;
  Address x_, w_, y_;
  Gemm gemm_;
  int64_t tile_, places_, tiles_across_, tiles_per_image_, tiles_;
  bool works_alone_;
  int64_t chunk_;
};

}  // namespace

// With few channels, the transforms would cost more than the products that they save.
bool suits_winograd(const op::Convolution& conv) {
  return conv.kernel_height == 3 && conv.kernel_width == 3 && conv.stride == 1 &&
         conv.padding == 1 && conv.groups == 1 && std::min(conv.channels, conv.filters) >= 32 &&
         std::min(conv.height, conv.width) > 1;
}

Job winograd_job(const op::Convolution& conv, Address first, Address second, Address out, Gemm gemm,
                 bool trains) {
  return Winograd(conv, conv.as_xwy(first, second, out), gemm, tile_side(conv, out.type, trains));
}

}  // namespace unseen::cpu

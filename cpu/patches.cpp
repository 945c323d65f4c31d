// Let row i of X be the patch of x under the window of output pixel i. Then y = X wᵀ, and so
// dw = dyᵀ X, and dX = dy w, whose patches are added back where they came from.
#include "cpu/patches.h"

#include <omp.h>

#include <algorithm>

namespace unseen::cpu {
namespace {

using Pass = op::Convolution::Pass;

constexpr int64_t kRowsAtOnce = 256;  // of X, so that they stay in the cache
constexpr int64_t kLeastColumns = 16;
constexpr int64_t kMostCopied = 4 << 20;  // numbers, in all the threads' copies of dw

struct Span {
  int64_t first, end;

  int64_t size() const { return end - first; }
  Span part(int64_t index, int64_t parts) const {
    return {first + index * size() / parts, first + (index + 1) * size() / parts};
  }
};

// A block of X. Each row of a window is one run of x, less what hangs over the edge.
void copy_patches(const op::Convolution& conv, const float* x, Span rows, Span columns,
                  float* block) {
  std::fill_n(block, rows.size() * columns.size(), 0.0F);
  const int64_t across = conv.out_width(), down = conv.out_height(), channels = conv.channels;
  for (int64_t pixel = rows.first; pixel < rows.end; ++pixel, block += columns.size()) {
    const int64_t n = pixel / across / down;
    const int64_t top = pixel / across % down * conv.stride - conv.padding,
                  left = pixel % across * conv.stride - conv.padding;
    const int64_t bottom = std::min(top + conv.kernel_height, conv.height);
    for (int64_t i = std::max<int64_t>(top, 0); i < bottom; ++i) {
      // The column of X that the first pixel of line i has, or would have in a wider window.
      const int64_t origin = ((i - top) * conv.kernel_width - left) * channels;
      const Span run{std::max(origin + std::max<int64_t>(left, 0) * channels, columns.first),
                     std::min(origin + std::min(left + conv.kernel_width, conv.width) * channels,
                              columns.end)};
      if (run.size() > 0)
        std::copy_n(x + ((n * conv.height + i) * conv.width * channels + run.first - origin),
                    run.size(), block + (run.first - columns.first));
    }
  }
}

// Threads divide the rows of X, and sum into a copy of dw each. If that would be too many copies,
// they also divide its columns.
void weight_gradient(const op::Convolution& conv, const float* x, const float* dy, float* dw,
                     Gemm gemm) {
  const int64_t filters = conv.filters, weights = element_count(conv.w_shape());
  const Span pixels{0, element_count(conv.y_shape()) / filters}, patch{0, weights / filters};
  const bool x_is_ready = patch.size() == conv.channels && conv.stride == 1 && conv.padding == 0;
  const int64_t threads = omp_get_max_threads();
  int64_t copies =
      std::clamp<int64_t>(std::min(kMostCopied / weights, pixels.size() / kRowsAtOnce), 1, threads);
  while (threads % copies != 0) --copies;
  const int64_t bands = std::clamp<int64_t>(patch.size() / kLeastColumns, 1, threads / copies);

  const int64_t room = x_is_ready ? 0 : kRowsAtOnce;
  auto* const memory =
      reinterpret_cast<float*>(scratch(copies * patch.size() * (filters + room) * sizeof(float)));
  // [filters, columns], and after it the room for a block of X.
  const auto sums_of = [&](int64_t copy, Span columns) {
    return memory + (copy * patch.size() + columns.first) * (filters + room);
  };

#pragma omp parallel for schedule(static)
  for (int64_t part = 0; part < copies * bands; ++part) {
    const Span own = pixels.part(part / bands, copies), columns = patch.part(part % bands, bands);
    float *const sums = sums_of(part / bands, columns), *const block =
                                                            sums + filters * columns.size();
    for (int64_t first = own.first; first < own.end; first += kRowsAtOnce) {
      const Span rows{first, std::min(first + kRowsAtOnce, own.end)};
      if (!x_is_ready) copy_patches(conv, x, rows, columns, block);
      gemm({1, filters, rows.size(), columns.size(), true, false}, dy + first * filters, filters,
           x_is_ready ? x + first * patch.size() + columns.first : block,
           x_is_ready ? patch.size() : columns.size(), sums, first > own.first);
    }
  }
#pragma omp parallel for schedule(static) collapse(2)
  for (int64_t filter = 0; filter < filters; ++filter) {
    for (int64_t band = 0; band < bands; ++band) {
      const Span columns = patch.part(band, bands);
      float* const run = dw + filter * patch.size() + columns.first;
      std::fill_n(run, columns.size(), 0.0F);
      for (int64_t copy = 0; copy < copies; ++copy)
        std::transform(run, run + columns.size(), sums_of(copy, columns) + filter * columns.size(),
                       run, std::plus{});
    }
  }
}

// Adds each row of dXᵀ, shifted by its tap, to its channel's plane of one image. The stride is 1.
UNSEEN_VECTORISED void add_to_planes(const op::Convolution& conv, const float* by_tap,
                                     float* __restrict__ planes) {
  const int64_t across = conv.out_width(), down = conv.out_height();
  for (int64_t top = -conv.padding; top < conv.kernel_height - conv.padding; ++top)
    for (int64_t left = -conv.padding; left < conv.kernel_width - conv.padding; ++left)
      for (int64_t c = 0; c < conv.channels; ++c, by_tap += down * across)
        for (int64_t i = std::max<int64_t>(-top, 0); i < std::min(down, conv.height - top); ++i)
          for (int64_t j = std::max<int64_t>(-left, 0); j < std::min(across, conv.width - left);
               ++j)
            planes[(c * conv.height + top + i) * conv.width + left + j] += by_tap[i * across + j];
}

// An image has too few channels to fill a vector, so the vectors run along its lines.
void image_gradient(const op::Convolution& conv, const float* dy, const float* w, float* dx,
                    Gemm gemm) {
  const int64_t pixels = conv.out_height() * conv.out_width(), area = conv.height * conv.width;
  const int64_t width = element_count(conv.w_shape()) / conv.filters, channels = conv.channels;
#pragma omp parallel
  {
    std::vector<float> by_tap, planes;
#pragma omp for schedule(static) nowait
    for (int64_t n = 0; n < conv.images; ++n) {
      by_tap.resize(width * pixels);
      planes.assign(channels * area, 0);
      gemm({1, width, conv.filters, pixels, true, true}, w, width, dy + n * pixels * conv.filters,
           conv.filters, by_tap.data(), false);
      add_to_planes(conv, by_tap.data(), planes.data());
      for (int64_t c = 0; c < channels; ++c)
        for (int64_t i = 0; i < area; ++i) dx[(n * area + i) * channels + c] = planes[c * area + i];
    }
  }
}

}  // namespace

// oneDNN is as fast in all other cases.
bool suits_patches(const op::Convolution& conv) {
  const bool is_image = conv.channels < 8;
  if (conv.pass == Pass::input_gradient) return conv.groups == 1 && is_image && conv.stride == 1;
  return conv.pass == Pass::weight_gradient && conv.groups == 1 && !is_image;
}

Job patches_job(const op::Convolution& conv, const float* first, const float* second, float* out,
                Gemm gemm) {
  const auto pass = conv.pass == Pass::weight_gradient ? weight_gradient : image_gradient;
  return [=] { pass(conv, first, second, out, gemm); };
}

}  // namespace unseen::cpu

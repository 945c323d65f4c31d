// Let row i of X be the patch of x under the window of output pixel i. Then y = X wᵀ, and so
// dw = dyᵀ X. X is made a few rows at a time, while they fit in the cache.
#include "cpu/patches.h"

#include <omp.h>

#include <algorithm>

namespace unseen::cpu {
namespace {

constexpr int64_t kRowsAtOnce = 256, kLeastColumns = 16;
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

}  // namespace

// oneDNN is as fast in the other two passes, and for the short runs of a three-channel image.
bool suits_patches(const op::Convolution& conv) {
  return conv.pass == op::Convolution::Pass::weight_gradient && conv.groups == 1 &&
         conv.channels >= 8;
}

Job patches_job(const op::Convolution& conv, const float* x, const float* dy, float* dw,
                Gemm gemm) {
  return [=] { weight_gradient(conv, x, dy, dw, gemm); };
}

}  // namespace unseen::cpu

// Let row i of X be the patch of x under the window of output pixel i. Then y = X wᵀ, and so
// dw = dyᵀ X. X is made a few rows at a time, while they fit in the cache.
#include "cpu/patches.h"

#include <omp.h>

#include <algorithm>

namespace unseen::cpu {
namespace {

constexpr int64_t kRowsAtOnce = 256;
// Each thread sums over its own pixels, unless that many copies of dw would be more than this.
constexpr int64_t kMostCopied = 4 << 20;

bool is_its_own_patch(const op::Convolution& conv) {
  return conv.kernel_height * conv.kernel_width * conv.stride == 1 && conv.padding == 0;
}

int64_t patch_size(const op::Convolution& conv) {
  return conv.kernel_height * conv.kernel_width * conv.channels;
}

// `count` rows of X. Each row of a window is one run of x, less what hangs over the edge.
void copy_patches(const op::Convolution& conv, const float* x, int64_t first, int64_t count,
                  float* patches) {
  std::fill_n(patches, count * patch_size(conv), 0.0F);
  const int64_t across = conv.out_width(), down = conv.out_height();
  for (int64_t pixel = first; pixel < first + count; ++pixel, patches += patch_size(conv)) {
    const int64_t n = pixel / across / down;
    const int64_t top = pixel / across % down * conv.stride - conv.padding,
                  left = pixel % across * conv.stride - conv.padding;
    const int64_t j = std::max<int64_t>(left, 0),
                  length = std::min(left + conv.kernel_width, conv.width) - j;
    const int64_t bottom = length > 0 ? std::min(top + conv.kernel_height, conv.height) : 0;
    for (int64_t i = std::max<int64_t>(top, 0); i < bottom; ++i)
      std::copy_n(x + ((n * conv.height + i) * conv.width + j) * conv.channels,
                  length * conv.channels,
                  patches + ((i - top) * conv.kernel_width + j - left) * conv.channels);
  }
}

void weight_gradient(const op::Convolution& conv, const float* x, const float* dy, float* dw,
                     Gemm gemm) {
  const int64_t pixels = element_count(conv.y_shape()) / conv.filters;
  const int64_t width = patch_size(conv), weights = conv.filters * width,
                room = kRowsAtOnce * width;
  const int64_t threads = omp_get_max_threads();
  const int64_t copies =
      std::clamp<int64_t>(std::min(kMostCopied / weights, pixels / kRowsAtOnce), 1, threads);
  const int64_t bands = std::min(threads / copies, conv.filters);  // of filters, for the rest
  auto* const sums =
      reinterpret_cast<float*>(scratch(copies * (weights + bands * room) * sizeof(float)));

#pragma omp parallel for schedule(static)
  for (int64_t part = 0; part < copies * bands; ++part) {
    const int64_t copy = part / bands, band = part % bands;
    const int64_t begin = copy * pixels / copies, end = (copy + 1) * pixels / copies;
    const int64_t filter = band * conv.filters / bands,
                  filters = (band + 1) * conv.filters / bands - filter;
    float* const patches = sums + copies * weights + part * room;
    for (int64_t first = begin; first < end; first += kRowsAtOnce) {
      const int64_t count = std::min(kRowsAtOnce, end - first);
      if (!is_its_own_patch(conv)) copy_patches(conv, x, first, count, patches);
      gemm({1, filters, count, width, true, false}, dy + first * conv.filters + filter,
           conv.filters, is_its_own_patch(conv) ? x + first * width : patches, width,
           sums + copy * weights + filter * width, first > begin);
    }
  }
#pragma omp parallel for schedule(static)
  for (int64_t filter = 0; filter < conv.filters; ++filter) {
    float* const row = dw + filter * width;
    std::copy_n(sums + filter * width, width, row);
    for (int64_t copy = 1; copy < copies; ++copy)
      std::transform(row, row + width, sums + copy * weights + filter * width, row, std::plus{});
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

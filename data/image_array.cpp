#include "data/image_array.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace unseen {
namespace {

constexpr int64_t kShortestSide = 4;
constexpr int kAbsent = -1;

// Where N, H, W and C are among an array's axes.
using Layout = std::array<int, 4>;

std::vector<Layout> layouts_for(size_t rank, bool is_matlab) {
  if (rank == 4) return {{0, 1, 2, 3}, {0, 2, 3, 1}, {3, 0, 1, 2}};
  if (rank != 3) return {};
  return {{kAbsent, 0, 1, 2}, is_matlab ? Layout{2, 0, 1, kAbsent} : Layout{0, 1, 2, kAbsent}};
}

Array arranged(const Array& array, const Layout& layout) {
  Array view{array.type, {}, {}, array.data};
  for (const int axis : layout) {
    view.shape.push_back(axis == kAbsent ? 1 : array.shape[axis]);
    view.strides.push_back(axis == kAbsent ? 0 : array.strides[axis]);
  }
  return view;
}

template <class Read>
void copy_pixels(const Array& array, int64_t row, Image& image, const Read& read) {
  const int64_t width = image.width(), across = array.strides[2];
  const int64_t channel = array.shape[3] == 1 ? 0 : array.strides[3];
  for (int64_t y = 0; y < image.height(); ++y) {
    const char* in = array.data.view.data() + row * array.strides[0] + y * array.strides[1];
    uint8_t* out = image.at(0, y);
    for (int64_t x = 0; x < width; ++x, in += across, out += 3) {
      out[0] = read(in);
      out[1] = read(in + channel);
      out[2] = read(in + 2 * channel);
    }
  }
}

}  // namespace

std::optional<ImageArray> ImageArray::from(const Array& array, bool is_matlab) {
  for (const Layout& layout : layouts_for(array.shape.size(), is_matlab)) {
    Array view = arranged(array, layout);
    const int64_t channels = view.shape[3];
    if (view.shape[0] > 0 && std::min(view.shape[1], view.shape[2]) >= kShortestSide &&
        (channels == 1 || channels == 3 || channels == 4))
      return ImageArray(std::move(view));
  }
  return std::nullopt;
}

ImageArray ImageArray::required_from(const Array& array) {
  std::optional<ImageArray> images = from(array);
  require(images.has_value(),
          "it holds no images: its shape is {}, not [N, H, W, C], [N, C, H, W] or [N, H, W]",
          array.shape_text());
  return std::move(*images);
}

double ImageArray::find_scale() const {
  const NumberType type = array_.type;
  if (type.is_byte()) return 1;
  double low = HUGE_VAL, high = -HUGE_VAL;
  int64_t undefined = 0;
  const std::string_view data = array_.data.view;
#pragma omp parallel for reduction(min : low) reduction(max : high) reduction(+ : undefined)
  for (size_t offset = 0; offset < data.size(); offset += type.size) {
    const double value = type.read(&data[offset]);
    low = std::min(low, value);
    high = std::max(high, value);
    undefined += std::isnan(value);
  }
  require(undefined == 0, "{} of its values are NaN", undefined);
  // Floats a little past 1 would be black on the scale of 255, so they are refused as well.
  constexpr double kRounding = 0.5 / 255, kDarkestWhite = 8;
  const bool is_whole = type.kind == 'i' || type.kind == 'u';
  if (!is_whole && low > -kRounding && high < 1 + kRounding) return 255;
  require(low > -kRounding && high < 255.5 && (is_whole || high >= kDarkestWhite),
          "its values run from {:g} to {:g}; pixels lie in [0, 1] or [0, 255], so undo any "
          "normalisation",
          low, high);
  return 1;
}

Image ImageArray::image(int64_t row, double scale) const {
  Image image(array_.shape[2], array_.shape[1]);
  if (array_.type.is_byte())
    copy_pixels(array_, row, image, [](const char* at) { return *at; });
  else
    copy_pixels(array_, row, image, [&](const char* at) {
      return static_cast<uint8_t>(std::lrint(array_.type.read(at) * scale));
    });
  return image;
}

std::optional<std::vector<int64_t>> labels_from(const Array& array, int64_t count) {
  if (array.count() != count || array.shape.empty() || std::ranges::max(array.shape) != count)
    return std::nullopt;
  std::vector<int64_t> labels;
  labels.reserve(count);
  for (const double value : array.values()) {
    if (value != std::floor(value) || std::abs(value) > 1e15) return std::nullopt;
    labels.push_back(static_cast<int64_t>(value));
  }
  return labels;
}

}  // namespace unseen

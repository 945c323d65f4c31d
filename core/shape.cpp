#include "core/shape.h"

#include <array>

namespace unseen {

const char* name_of(DType type) {
  return std::array{"f32", "bf16", "i32", "u8"}[static_cast<size_t>(type)];
}

int64_t element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (const int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(extent);
  }
  return text + "]";
}

Layout Layout::contiguous(const Shape& shape) {
  Layout layout{0, std::vector<Axis>(shape.size())};
  int64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0; stride *= shape[i]) layout.axes[i] = {shape[i], stride};
  return layout;
}

Shape Layout::shape() const {
  Shape extents;
  extents.reserve(axes.size());
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

Layout Layout::collapsed() const {
  Layout result{offset, {}};
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (!result.axes.empty() && result.axes.back().stride == axis.extent * axis.stride)
      result.axes.back() = {result.axes.back().extent * axis.extent, axis.stride};
    else
      result.axes.push_back(axis);
  }
  if (result.axes.empty()) result.axes.push_back({1, 1});
  return result;
}

bool Layout::is_contiguous() const {
  const Layout simple = collapsed();
  return simple.axes.size() == 1 && simple.axes[0].stride == 1;
}

int64_t Layout::position(int64_t index) const {
  int64_t at = offset;
  for (size_t i = axes.size(); i-- > 0; index /= axes[i].extent)
    at += index % axes[i].extent * axes[i].stride;
  return at;
}

int64_t Layout::period() const {
  int64_t count = 1;
  for (const Axis& axis : axes)
    if (count > 1 || axis.stride != 0) count *= axis.extent;
  return count;
}

int64_t Layout::distinct_count() const {
  int64_t count = 1;
  for (const Axis& axis : axes)
    if (axis.stride != 0) count *= axis.extent;
  return count;
}

}  // namespace unseen

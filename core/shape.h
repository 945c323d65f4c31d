// Sizes, element types, and where the elements of a strided view lie.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace unseen {

// Tensors are f32 or i32, or u8 for stored pixels. Only the planner chooses bf16.
enum class DType { f32, bf16, i32, u8 };

constexpr bool is_integer(DType type) { return type == DType::i32 || type == DType::u8; }
constexpr size_t size_of(DType type) { return type == DType::u8 ? 1 : type == DType::bf16 ? 2 : 4; }
const char* name_of(DType type);

// Row-major. Images are [N, H, W, C].
using Shape = std::vector<int64_t>;

int64_t element_count(const Shape& shape);
std::string to_string(const Shape& shape);

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) {
  return divide_up(a, multiple) * multiple;
}

// Element (i, j, ...) lies at offset + i axes[0].stride + j axes[1].stride + ...
struct Layout {
  struct Axis {
    int64_t extent = 1, stride = 0;
    auto operator<=>(const Axis&) const = default;
  };
  int64_t offset = 0;
  std::vector<Axis> axes;

  static Layout contiguous(const Shape& shape);

  Shape shape() const;
  // The same positions in the same order, with as few axes as possible and at least one.
  Layout collapsed() const;
  bool is_contiguous() const;
  // Where the index-th element in row-major order lies.
  int64_t position(int64_t index) const;
  // The positions repeat after this many elements: C, for a per-channel value spread over images.
  int64_t period() const;
  // How many elements there are without those that a stride of 0 repeats.
  int64_t distinct_count() const;

  auto operator<=>(const Layout&) const = default;
};

}  // namespace unseen

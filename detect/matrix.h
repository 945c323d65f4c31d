// Rows of numbers in host memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace unseen {

template <class Number>
struct Rows {
  int64_t rows = 0, columns = 0;
  std::vector<Number> values;  // row after row

  Rows() = default;
  Rows(int64_t row_count, int64_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}
  Rows(int64_t row_count, int64_t column_count, std::vector<Number> numbers)
      : rows(row_count), columns(column_count), values(std::move(numbers)) {}

  Number& operator()(int64_t i, int64_t j) { return values[i * columns + j]; }
  Number operator()(int64_t i, int64_t j) const { return values[i * columns + j]; }
  std::span<Number> row(int64_t i) { return {values.data() + i * columns, size_t(columns)}; }
  std::span<const Number> row(int64_t i) const {
    return {values.data() + i * columns, size_t(columns)};
  }

  // Rows [first, first + count), in another precision if wanted.
  template <class Other = Number>
  Rows<Other> slice(int64_t first, int64_t count) const {
    const auto start = values.begin() + first * columns;
    return {count, columns, std::vector<Other>(start, start + count * columns)};
  }

  void append(std::span<const Number> new_row) {
    values.insert(values.end(), new_row.begin(), new_row.end());
    columns = std::ssize(new_row);
    ++rows;
  }

  Rows select(std::span<const int64_t> chosen) const {
    Rows picked{std::ssize(chosen), columns, {}};
    picked.values.reserve(chosen.size() * columns);
    for (const int64_t i : chosen)
      picked.values.insert(picked.values.end(), row(i).begin(), row(i).end());
    return picked;
  }
};

using Matrix = Rows<double>;
using FloatMatrix = Rows<float>;
using Vector = std::vector<double>;
using Row = std::span<const double>;

inline Matrix to_double(const FloatMatrix& matrix) { return matrix.slice<double>(0, matrix.rows); }

}  // namespace unseen

#include "detect/reference.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

Vector mean_row(const FloatMatrix& rows) {
  Vector mean(rows.columns);
  for (int64_t i = 0; i < rows.rows; ++i)
    for (int64_t j = 0; j < rows.columns; ++j) mean[j] += rows(i, j);
  for (double& value : mean) value /= rows.rows;
  return mean;
}

// Numbers the classes that occur, in order.
std::map<int32_t, int64_t> class_places(const std::vector<int32_t>& labels) {
  std::map<int32_t, int64_t> places;
  for (const int32_t label : labels) places[label];
  int64_t next = 0;
  for (auto& [label, place] : places) place = next++;
  return places;
}

}  // namespace

ClassStatistics class_statistics(const Features& set, bool unit_length) {
  const int64_t count = set.count(), width = set.features.columns;
  require(count > 0 && std::ssize(set.labels) == count, "class statistics need labelled images");
  const std::map<int32_t, int64_t> places = class_places(set.labels);
  const auto block = [&](int64_t first, int64_t rows) {
    Matrix h = set.features.slice<double>(first, rows);
    return unit_length ? unit_rows(std::move(h)) : h;
  };

  ClassStatistics result{Matrix(std::ssize(places), width), Vector(width)};
  Matrix& means = result.class_means;
  Vector sizes(means.rows);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t c = places.at(set.labels[i]);
    std::ranges::transform(means.row(c), block(i, 1).values, means.row(c).begin(), std::plus{});
    ++sizes[c];
  }
  for (int64_t c = 0; c < means.rows; ++c)
    for (int64_t j = 0; j < width; ++j) {
      result.mean[j] += means(c, j);
      means(c, j) /= sizes[c];
    }
  for (double& value : result.mean) value /= count;

  result.within = gram(count, width, [&](int64_t first, int64_t rows) {
    Matrix h = block(first, rows);
    for (int64_t i = 0; i < rows; ++i)
      std::ranges::transform(h.row(i), means.row(places.at(set.labels[first + i])),
                             h.row(i).begin(), std::minus{});
    return h;
  });
  for (double& value : result.within.values) value /= count;

  // The total covariance is the one within classes plus that of the class means.
  result.total = result.within;
  const Matrix offsets = subtract_from_rows(means, result.mean);
  for (int64_t i = 0; i < width; ++i)
    for (int64_t c = 0; c < means.rows; ++c) {
      const double weight = sizes[c] / count * offsets(c, i);
      for (int64_t j = 0; j < width; ++j) result.total(i, j) += weight * offsets(c, j);
    }
  return result;
}

Reference::Reference(std::function<Features()> make_training,
                     std::function<Features()> make_validation,
                     std::function<LastLayer()> make_last_layer)
    : training(std::move(make_training)),
      validation(std::move(make_validation)),
      last_layer(std::move(make_last_layer)),
      mean([this] { return mean_row(training().features); }),
      statistics([this] { return class_statistics(training(), false); }),
      unit_statistics([this] { return class_statistics(training(), true); }),
      neighbours([this] { return NeighbourSearch(training().features); }),
      within_whitening([this] { return whitening(statistics().within); }) {}

}  // namespace unseen

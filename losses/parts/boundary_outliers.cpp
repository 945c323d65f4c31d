// Between unit vectors |a − b|² = 2 − 2 a·b. So the k-th nearest has the k-th largest cosine, and
// the most remote points are those where that cosine, their closeness, is smallest.
#include "losses/parts/boundary_outliers.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "core/ops.h"

namespace unseen {
namespace {

int64_t share_of(int64_t length, double share, int64_t least) {
  return std::min(std::max<int64_t>(std::llround(share * length), least), length);
}

// `count` different entries of each class, at random from those marked.
Tensor pick_marked(const Tensor& entries, const Tensor& is_marked, int64_t count, Random& random) {
  const int64_t classes = entries.size(0), length = entries.size(1);
  const Tensor keys = is_marked * random.uniform({classes, length});
  Tensors places;
  places.reserve(count);
  for (int64_t rank = 1; rank <= count; ++rank)
    places.push_back(
        unsqueeze(arange(classes) * length + argmax(keys == kth_largest(keys, rank)), 1));
  return take_rows(reshape(entries, {classes * length, -1}), concat(places, 1));
}

// With c = p + n:  cos(c, q̂) = (p·q̂ + n·q̂) / |c|,  and  |c|² = |p|² + 2 p·n + |n|².
Tensor closeness_of_sums(const Tensor& p, const Tensor& n, const Tensor& directions, int64_t k) {
  const int64_t classes = p.size(0), picks = p.size(1), width = p.size(2), draws = n.size(0);
  const Tensor of_picks = matmul(p, transpose(directions));
  const Tensor of_noise = matmul(n, transpose(reshape(directions, {-1, width})));
  const Tensor products = unsqueeze(of_picks, 2) +
                          unsqueeze(permute(reshape(of_noise, {draws, classes, -1}), {1, 0, 2}), 1);

  const Shape each{classes, picks, draws};
  const Tensor crossed = reshape(matmul(reshape(p, {-1, width}), transpose(n)), each);
  const Tensor squares = row_sum(square(p)) + 2 * crossed + sum(square(n), {1});
  return reshape(kth_largest(products, k), each) / sqrt(maximum(squares, 1e-24));
}

}  // namespace

BoundaryOutliers::BoundaryOutliers(Options& options)
    : neighbour_share(options.number("neighbour", 0.3,
                                     "which neighbour measures remoteness, as a share of the queue",
                                     kZeroToOne)),
      boundary_share(options.number("boundary", 0.2,
                                    "the most remote share of a queue, to pick from", kZeroToOne)),
      deviation(options.number("noise", 0.1, "deviation of the noise around a pick", kPositive)),
      picks(options.integer("picks", 2, "of each class in a step", {1, 100})),
      draws(options.integer("draws", 600, "candidates around each pick", {1, 1e5})),
      kept(options.integer("kept", std::max<int64_t>(draws / 3, 1),
                           "the most remote of them become outliers", {1, 1e5})) {
  require(kept <= draws, "--kept {} is more than the {} of --draws", kept, draws);
}

OutlierCandidates BoundaryOutliers::operator()(const Tensor& entries, Random random) const {
  const int64_t length = entries.size(1), count = std::min(picks, length);
  // An entry is its own first neighbour.
  const int64_t k = share_of(length, neighbour_share, 2);
  const Tensor directions = unit(entries);
  const Tensor closeness =
      reshape(kth_largest(matmul(directions, transpose(directions)), k), {-1, length});
  const Tensor is_at_edge =
      closeness <= kth_smallest(closeness, share_of(length, boundary_share, count));

  const Tensor p = pick_marked(entries, is_at_edge, count, random);
  const Tensor n = deviation * random.normal({draws, entries.size(2)});
  const Tensor of_candidates = closeness_of_sums(p, n, directions, k);
  return {p, n, of_candidates <= kth_smallest(of_candidates, kept)};
}

}  // namespace unseen

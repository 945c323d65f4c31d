// NPOS's outliers: noise around entries at the edge of their class, where it lands far from it.
//
// A point's remoteness is the distance from its direction to the k-th nearest of its class's queue.
#pragma once

#include "base/options.h"
#include "core/random.h"

namespace unseen {

// Candidate (class, pick, draw) is picks[class, pick] + noise[draw]. They are never formed: all
// that is done with them is linear at first, and so can be done to the two parts.
struct OutlierCandidates {
  Tensor picks;    // [classes, picks, width]
  Tensor noise;    // [draws, width]
  Tensor is_kept;  // [classes, picks, draws]
};

struct BoundaryOutliers {
  double neighbour_share, boundary_share, deviation;
  int64_t picks, draws, kept;

  explicit BoundaryOutliers(Options& options);

  // From queues [classes, length, width].
  OutlierCandidates operator()(const Tensor& entries, Random random) const;
};

}  // namespace unseen

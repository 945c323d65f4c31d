// Features without a network, for timing and testing detectors.
#pragma once

#include <random>

#include "detect/features.h"

namespace unseen {

// Rectified Gaussian clusters, with a last layer that tells them apart.
class MadeUpFeatures {
 public:
  MadeUpFeatures(int64_t width, int64_t classes);

  Features id(int64_t count) { return draw(count, 1); }
  Features ood(int64_t count) { return draw(count, 0.3); }  // weaker signs of a class
  const LastLayer& last_layer() const { return layer_; }

 private:
  Features draw(int64_t count, double strength);

  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  Matrix centres_;
  LastLayer layer_;
};

}  // namespace unseen

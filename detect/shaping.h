// Detectors that reshape each feature by its k largest entries, and then take the energy.
#pragma once

#include <algorithm>
#include <cmath>

#include "detect/detector.h"

namespace unseen {

class ActivationShaping : public Detector {
 public:
  explicit ActivationShaping(double percent) : percent_(percent) {}

  void fit(Reference& known) override { layer_ = known.last_layer(); }

  Scores score(const Features& set) const override {
    const int64_t width = set.features.columns;
    const int64_t k = std::max<int64_t>(width - std::llrint(width * percent_ / 100), 1);
    return score_blocks(set, [&](Matrix h, const Matrix&) {
      for (int64_t i = 0; i < h.rows; ++i) reshape(h.row(i), k);
      return energies(layer_.logits(h));
    });
  }

  static Words percentiles() { return {"65", "70", "75", "80", "85", "90", "95"}; }

 private:
  virtual void reshape(std::span<double> h, int64_t k) const = 0;

  double percent_;
  LastLayer layer_;
};

}  // namespace unseen

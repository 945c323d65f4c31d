// The views of contrastive training: a resized crop, a flip, colour jitter and greyscale. Each
// change is torchvision's on float images. What is left to chance is drawn apart, and given to it.
#pragma once

#include "data/augment.h"

namespace unseen {

// In pixels. Here and below, a setting has one value for each image, as [rows, 1, 1].
struct Crop {
  Tensor top, left, height, width;
  Tensor is_mirrored;

  static Crop draw(int64_t rows, int64_t size, double least_area, Random& random);
};

struct Jitter {
  struct Change {
    Tensor amount;
    Tensor turn;  // from 0 to 3, or negative to leave it out
  };
  Change brightness, contrast, saturation;  // by factors
  Change hue;                               // by a share of the colour circle
  Tensor is_grey;

  static Jitter draw(int64_t rows, Random& random);
};

// As [rows, size, size, 3], from 0 to 1.
Tensor make_views(const Draw& draw, const Crop& crop, const Jitter& jitter);

}  // namespace unseen

// The two synthetic OOD sets. An image depends only on the seed and its row.
#pragma once

#include "data/image_set.h"

namespace unseen {

// N(0, 1), as the network's input itself.
ImageSet gaussian_noise(int64_t count, int64_t size, uint64_t seed);

// Pixels drawn evenly from 0 to 255, to be normalised like any image.
ImageSet uniform_noise(int64_t count, int64_t size, uint64_t seed);

}  // namespace unseen

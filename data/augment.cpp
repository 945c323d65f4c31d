#include "data/augment.h"

#include "base/registry.h"
#include "core/ops.h"

namespace unseen {
namespace {

Tensor unchanged(const Draw& draw, Random& /*random*/) {
  return take_rows(draw.images, draw.places) / 255;
}

// Pad with black by an eighth of the size, which is CIFAR's 4 pixels, crop back at a random place,
// and mirror half of the images. A pixel from outside the image is gathered as 0: the padding.
Tensor crop_and_flip(const Draw& draw, Random& random) {
  const int64_t rows = draw.places.count(), size = draw.images.size(1), padding = size / 8;
  const Shape each{rows, 1, 1, 1};
  const Tensor down = random.integers(each, 2 * padding + 1) - padding;
  const Tensor right = random.integers(each, 2 * padding + 1) - padding;
  const Tensor is_mirrored = random.bernoulli(each, 0.5);

  const Shape shape{rows, size, size, 3};
  const Tensor y = coordinate(shape, 1), x = coordinate(shape, 2);
  return gather(draw.images, {reshape(draw.places, each), y + down,
                              where(is_mirrored, size - 1 - x, x) + right, coordinate(shape, 3)}) /
         255;
}

const Register<Augmentation> none{"none", {unchanged}};
const Register<Augmentation> crop_flip{"crop-flip", {crop_and_flip}};

}  // namespace
}  // namespace unseen

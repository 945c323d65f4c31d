#include "detect/made_up.h"

#include <algorithm>

namespace unseen {

MadeUpFeatures::MadeUpFeatures(int64_t width, int64_t classes) : centres_(classes, width) {
  for (double& value : centres_.values) value = normal_(random_);
  layer_ = {centres_, Vector(classes)};
  for (double& weight : layer_.weight.values) weight *= 10.0 / width;
  for (double& bias : layer_.bias) bias = 0.1 * normal_(random_);
}

Features MadeUpFeatures::draw(int64_t count, double strength) {
  Features set{FloatMatrix(count, centres_.columns)};
  for (int64_t i = 0; i < count; ++i) {
    const int32_t label = set.labels.emplace_back(random_() % centres_.rows);
    for (int64_t j = 0; j < centres_.columns; ++j)
      set.features(i, j) = std::max(strength * centres_(label, j) + normal_(random_), 0.0);
  }
  set.logits = layer_.logits(to_double(set.features)).slice<float>(0, count);
  return set;
}

}  // namespace unseen

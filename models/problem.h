// All that a network and its method know of the data. A run's record holds it, so that the run can
// be opened again without the data.
#pragma once

#include "base/options.h"
#include "data/image_set.h"

namespace unseen {

struct Problem {
  Words classes;
  std::vector<int64_t> class_counts;  // in the training set
  std::vector<int32_t> superclass;    // each class's group, where the set defines groups
  int64_t image_size = 0;
  Normalisation normalisation;

  static Problem of(const LabelledData& data);
  static Problem from_json(const Json& record);
  Json to_json() const;

  int64_t class_count() const { return std::ssize(classes); }
  int64_t training_count() const;
  std::vector<float> class_frequencies() const;
};

}  // namespace unseen

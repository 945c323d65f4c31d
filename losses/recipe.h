// How a method is trained. The values here are the SA paper's. A method may change them, and flags
// have the last word.
#pragma once

#include "nn/optimiser.h"
#include "nn/schedule.h"

namespace unseen {

struct Recipe {
  int64_t epochs = 200;
  int64_t batch = 128;
  int64_t steps_per_epoch = 0;  // 0 for one pass over the training set
  OptimiserSettings optimiser;
  Schedule schedule;

  std::string augmentation = "crop-flip";
  int64_t views = 1;  // how many times each labelled image is augmented

  bool uses_outliers = false;
  double epsilon = 0.05;          // the outliers' share of the data, which sets the next two
  int64_t pool = 0;               // 0 for ε / (1 − ε) of the training set
  int64_t outliers_per_step = 0;  // 0 for ε / (1 − ε) of the batch

  std::string score = "msp";      // the detector that the run is judged by
  bool needs_baseline = false;    // a network trained with `ce`: Session::baseline
  bool is_from_oer_poster = false;  // tested on the poster's OOD sets rather than the SA paper's
  Words readings;                 // labels of the choices that we made where the sources are silent

  void read(Options& options);

  int64_t pool_size(int64_t training_count) const;
  int64_t outlier_rows() const;
};

}  // namespace unseen

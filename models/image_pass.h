// Runs tensor code over every image of a set, in order and without augmentation.
#pragma once

#include "core/step.h"
#include "data/image_set.h"

namespace unseen {

// The code is recorded once, for batches of one size, and a short batch is filled up. So an image
// gives the same bits alone as in a set, provided that the code treats each row on its own.
class ImagePass {
 public:
  // From pixels [rows, size, size, 3], between 0 and 1, to tensors with one row for each image.
  using Code = std::function<Tensors(const Tensor& pixels)>;

  ImagePass(Code code, const Normalisation& normalisation, StepOptions options = {})
      : code_(std::move(code)), normalisation_(normalisation), options_(options) {}

  // Each of the code's results, with the rows of all images one after another.
  std::vector<std::vector<float>> operator()(const ImageSet& set);

 private:
  struct Recorded {
    Variable input;
    std::vector<Variable> outputs;
    Step step;
  };
  const Recorded& recorded_for(const ImageSet& set);

  Code code_;
  Normalisation normalisation_;
  StepOptions options_;
  std::map<std::pair<DType, int64_t>, Recorded> recorded_;
};

}  // namespace unseen

// Normalisation, a backbone and a head: from pixels to logits.
#pragma once

#include "models/backbone.h"
#include "models/problem.h"

namespace unseen {

struct Outputs {
  Tensors stages;  // [N, H, W, C] each
  Tensor feature;  // h, [N, width]
  Tensor logits;   // z, [N, classes]
};

// From the feature to one logit for each class.
using Head = std::function<Tensor(const Tensor& feature, const Mode&)>;
// Gives a method's own head, or none to keep the usual linear one.
using MakeHead = std::function<Head(const Scope&, int64_t width)>;

class Network {
 public:
  Network(const std::string& model, const ModelSettings& settings, Problem problem, uint64_t seed,
          const MakeHead& make_head = nullptr);

  // `pixels` run from 0 to 1, so a gradient with respect to them is in pixel units.
  Outputs operator()(const Tensor& pixels, const Mode& mode) const;
  Tensor head(const Tensor& feature, const Mode& mode) const { return head_(feature, mode); }

  Tensor normalise(const Tensor& pixels) const { return (pixels - mean_) / deviation_; }
  Tensor to_pixels(const Tensor& normalised) const { return normalised * deviation_ + mean_; }

  const Problem& problem() const { return problem_; }
  const std::vector<int64_t>& stage_widths() const { return stage_widths_; }
  int64_t width() const { return stage_widths_.back(); }
  // The last layer, unless a method has put its own head there.
  const std::optional<Linear>& classifier() const { return classifier_; }

  // The first parts of the names of the head's weights: "fc".
  Words head_parts() const;
  // Stages count from 1. Batch norm's running statistics go on following the data.
  void freeze_before_stage(int64_t stage);

  Weights& weights() { return weights_; }
  const Weights& weights() const { return weights_; }

 private:
  Tensors blank_stages() const;

  Problem problem_;
  Weights weights_;
  Tensor mean_, deviation_;
  std::unique_ptr<Backbone> backbone_;
  std::vector<int64_t> stage_widths_;
  size_t backbone_weights_;
  Dropout dropout_;
  std::optional<Linear> classifier_;
  Head head_;
};

}  // namespace unseen

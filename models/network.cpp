#include "models/network.h"

namespace unseen {
namespace {

Tensor per_channel(const std::array<float, 3>& values) {
  return Tensor::from_host({3}, DType::f32, values.data());
}

}  // namespace

Network::Network(const std::string& model, const ModelSettings& settings, Problem problem,
                 uint64_t seed, const MakeHead& make_head)
    : problem_(std::move(problem)),
      weights_(seed),
      mean_(per_channel(problem_.normalisation.mean)),
      deviation_(per_channel(problem_.normalisation.deviation)),
      backbone_(Registry<ModelEntry>::find(model).make(Scope(weights_), settings)),
      dropout_(Scope(weights_) / "dropout", settings.dropout) {
  // Recording a pass computes nothing, and gives its shapes.
  const Tensor blank = Tensor::full({1, problem_.image_size, problem_.image_size, 3}, 0);
  for (const Tensor& stage : (*backbone_)(blank, Mode::evaluation()))
    stage_widths_.push_back(stage.size(-1));
  require(!stage_widths_.empty(), "the model {} gives no stages", model);

  if (make_head) head_ = make_head(Scope(weights_), width());
  if (head_) return;
  classifier_.emplace(Scope(weights_) / "fc", width(), problem_.class_count());
  head_ = [last = *classifier_](const Tensor& feature, const Mode&) { return last(feature); };
}

Outputs Network::operator()(const Tensor& pixels, const Mode& mode) const {
  Outputs outputs{(*backbone_)(normalise(pixels), mode)};
  outputs.feature = dropout_(mean(outputs.stages.back(), {1, 2}), mode);
  outputs.logits = head(outputs.feature, mode);
  return outputs;
}

}  // namespace unseen

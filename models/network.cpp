#include "models/network.h"

#include <cmath>

#include "autograd/gradients.h"

namespace unseen {
namespace {

Tensor per_channel(const std::array<float, 3>& values) {
  return Tensor::from_host({3}, DType::f32, values.data());
}

// He et al. (2015), by fan-out: it keeps the size of a gradient as that goes back through ReLUs.
void draw_he_convolutions(const Weights& weights) {
  for (const Weight& weight : weights.all())
    if (const Shape& shape = weight.variable.shape(); shape.size() == 4)
      weights.draw(weight, normal_init(std::sqrt(2.0 / (shape[0] * shape[1] * shape[2]))));
}

}  // namespace

Network::Network(const std::string& model, const ModelSettings& settings, Problem problem,
                 uint64_t seed, const MakeHead& make_head)
    : problem_(std::move(problem)),
      weights_(seed),
      mean_(per_channel(problem_.normalisation.mean)),
      deviation_(per_channel(problem_.normalisation.deviation)),
      backbone_(Registry<ModelEntry>::find(model).make(Scope(weights_), settings)),
      backbone_weights_(weights_.all().size()),
      dropout_(Scope(weights_) / "dropout", settings.dropout) {
  if (settings.has_he_init) draw_he_convolutions(weights_);
  for (const Tensor& stage : blank_stages()) stage_widths_.push_back(stage.size(-1));
  require(!stage_widths_.empty(), "the model {} gives no stages", model);

  if (make_head) head_ = make_head(Scope(weights_), width());
  if (head_) return;
  classifier_.emplace(Scope(weights_) / "fc", width(), problem_.class_count());
  head_ = [last = *classifier_](const Tensor& feature, const Mode&) { return last(feature); };
}

// Recording a pass computes nothing, and shows its shapes and what depends on what.
Tensors Network::blank_stages() const {
  const int64_t size = problem_.image_size;
  return (*backbone_)(Tensor::full({1, size, size, 3}, 0), Mode::evaluation());
}

Words Network::head_parts() const {
  Words parts;
  for (size_t i = backbone_weights_; i < weights_.all().size(); ++i) {
    const std::string& name = weights_.all()[i].name;
    parts.push_back(name.substr(0, name.find('.')));
  }
  return parts;
}

void Network::freeze_before_stage(int64_t stage) {
  require(stage <= std::ssize(stage_widths_), "--train-from-stage {}: the network has {} stages",
          stage, stage_widths_.size());
  if (stage <= 1) return;
  std::vector<Weight*> parameters;
  Tensors values;
  for (Weight& weight : weights_.all()) {
    if (!weight.is_parameter) continue;
    parameters.push_back(&weight);
    values.push_back(weight.variable);
  }
  const Tensors reached = gradients_where_reached(sum(blank_stages()[stage - 2]), values);
  for (size_t i = 0; i < reached.size(); ++i)
    if (reached[i].defined()) parameters[i]->group.rate = 0;
}

Outputs Network::operator()(const Tensor& pixels, const Mode& mode) const {
  Outputs outputs{(*backbone_)(normalise(pixels), mode)};
  outputs.feature = dropout_(mean(outputs.stages.back(), {1, 2}), mode);
  outputs.logits = head(outputs.feature, mode);
  return outputs;
}

}  // namespace unseen

// VGG19 (Simonyan and Zisserman, 2015) with batch norm, and without its hidden linear layers.
#include "models/backbone.h"

namespace unseen {
namespace {

struct Stage {
  int layers;
  int64_t width;
};
constexpr std::array<Stage, 5> kStages{{{2, 64}, {2, 128}, {4, 256}, {4, 512}, {4, 512}}};

class Vgg19 : public Backbone {
 public:
  // Layers are numbered as in PyTorch, where each ReLU and pool takes a number too.
  Vgg19(const Scope& scope, const ModelSettings& /*settings*/) {
    const Scope features = scope / "features";
    int64_t in = 3, number = 0;
    for (const auto [layers, width] : kStages) {
      std::vector<ConvNorm>& stage = stages_.emplace_back();
      for (int layer = 0; layer < layers; ++layer, number += 3, in = width)
        stage.emplace_back(features / number, features / (number + 1), in, width,
                           ConvShape{.bias = true});
      ++number;
    }
  }

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    Tensors outputs;
    Tensor x = images;
    for (const auto& stage : stages_) {
      for (const ConvNorm& layer : stage) x = relu(layer(x, mode));
      if (x.size(1) > 1) x = max_pool(x);  // an image under 32 pixels runs out of them
      outputs.push_back(x);
    }
    return outputs;
  }

 private:
  std::vector<std::vector<ConvNorm>> stages_;
};

const RegisterModel<Vgg19> registered{"vgg19"};

}  // namespace
}  // namespace unseen

// A small network for demos and tests: four 3x3 layers, with the image halved between them.
#include "models/backbone.h"

namespace unseen {
namespace {

class ConvNet : public Backbone {
 public:
  ConvNet(const Scope& scope, const ModelSettings& /*settings*/) {
    int64_t in = 3;
    for (const int64_t out : {32, 64, 128, 128}) {
      layers_.emplace_back(scope / "layers" / std::ssize(layers_), in, out);
      in = out;
    }
  }

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    Tensors stages;
    Tensor x = images;
    for (const ConvNorm& layer : layers_) {
      x = relu(layer(x, mode));
      if (&layer != &layers_.back() && x.size(1) > 1) x = max_pool(x);
      stages.push_back(x);
    }
    return stages;
  }

 private:
  std::vector<ConvNorm> layers_;
};

const RegisterModel<ConvNet> registered{"convnet"};

}  // namespace
}  // namespace unseen

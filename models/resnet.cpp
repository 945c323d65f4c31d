// Residual networks (He et al., 2016) for small images: a 3x3 stem and no pooling before the stages.
#include "models/backbone.h"

namespace unseen {
namespace {

// y = relu(F(x) + x), with x projected when F changes its shape.
class BasicBlock {
 public:
  BasicBlock(const Scope& scope, int64_t in, int64_t out, int64_t stride)
      : first_(scope / "conv1", scope / "bn1", in, out, {.stride = stride}),
        second_(scope / "conv2", scope / "bn2", out, out) {
    if (stride != 1 || in != out)
      project_.emplace(scope / "shortcut", in, out, ConvShape{.kernel = 1, .stride = stride});
  }

  Tensor operator()(const Tensor& x, const Mode& mode) const {
    const Tensor skip = project_ ? (*project_)(x, mode) : x;
    return relu(second_(relu(first_(x, mode)), mode) + skip);
  }

 private:
  ConvNorm first_, second_;
  std::optional<ConvNorm> project_;
};

using Depths = std::array<int, 4>;

class ResNet : public Backbone {
 public:
  ResNet(const Scope& scope, const ModelSettings& /*settings*/, Depths depths)
      : stem_(scope / "conv1", scope / "bn1", 3, 64) {
    int64_t in = 64;
    for (size_t stage = 0; stage < depths.size(); ++stage) {
      const int64_t out = int64_t{64} << stage;
      const Scope layer = scope / fmt::format("layer{}", stage + 1);
      for (int block = 0; block < depths[stage]; ++block, in = out)
        stages_[stage].emplace_back(layer / block, in, out, stage > 0 && block == 0 ? 2 : 1);
    }
  }

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    Tensors outputs;
    Tensor x = relu(stem_(images, mode));
    for (const auto& stage : stages_) {
      for (const BasicBlock& block : stage) x = block(x, mode);
      outputs.push_back(x);
    }
    return outputs;
  }

 private:
  ConvNorm stem_;
  std::array<std::vector<BasicBlock>, 4> stages_;
};

const RegisterModel<ResNet> resnet18{"resnet18", Depths{2, 2, 2, 2}};
const RegisterModel<ResNet> resnet34{"resnet34", Depths{3, 4, 6, 3}};

}  // namespace
}  // namespace unseen

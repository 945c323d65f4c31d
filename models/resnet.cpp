// Residual networks (He et al., 2016). Each block is y = relu(F(x) + x), with x projected when F
// changes its shape.
#include "models/backbone.h"

namespace unseen {
namespace {

class Shortcut {
 public:
  Shortcut(const Scope& scope, int64_t in, int64_t out, int64_t stride) {
    if (stride != 1 || in != out)
      project_.emplace(scope / "shortcut", in, out, ConvShape{.kernel = 1, .stride = stride});
  }
  Tensor operator()(const Tensor& x, const Mode& mode) const {
    return project_ ? (*project_)(x, mode) : x;
  }

 private:
  std::optional<ConvNorm> project_;
};

class BasicBlock {
 public:
  static constexpr int64_t kExpansion = 1;

  BasicBlock(const Scope& scope, int64_t in, int64_t width, int64_t stride)
      : first_(scope / "conv1", scope / "bn1", in, width, {.stride = stride}),
        second_(scope / "conv2", scope / "bn2", width, width),
        shortcut_(scope, in, width, stride) {}

  Tensor operator()(const Tensor& x, const Mode& mode) const {
    const Tensor skip = shortcut_(x, mode);
    return relu(second_(relu(first_(x, mode)), mode) + skip);
  }

 private:
  ConvNorm first_, second_;
  Shortcut shortcut_;
};

// The stride is on the 3x3 layer, as in torchvision.
class Bottleneck {
 public:
  static constexpr int64_t kExpansion = 4;

  Bottleneck(const Scope& scope, int64_t in, int64_t width, int64_t stride)
      : narrow_(scope / "conv1", scope / "bn1", in, width, {.kernel = 1}),
        filter_(scope / "conv2", scope / "bn2", width, width, {.stride = stride}),
        widen_(scope / "conv3", scope / "bn3", width, kExpansion * width, {.kernel = 1}),
        shortcut_(scope, in, kExpansion * width, stride) {}

  Tensor operator()(const Tensor& x, const Mode& mode) const {
    const Tensor skip = shortcut_(x, mode);
    return relu(widen_(relu(filter_(relu(narrow_(x, mode)), mode)), mode) + skip);
  }

 private:
  ConvNorm narrow_, filter_, widen_;
  Shortcut shortcut_;
};

using Depths = std::array<int, 4>;

template <class Block>
class ResNet : public Backbone {
 public:
  static constexpr bool kHasLargeStem = true;

  ResNet(const Scope& scope, const ModelSettings& settings, Depths depths)
      : has_large_stem_(settings.large_stem),
        stem_(scope / "conv1", scope / "bn1", 3, 64,
              has_large_stem_ ? ConvShape{.kernel = 7, .stride = 2} : ConvShape{}) {
    int64_t in = 64;
    for (size_t stage = 0; stage < depths.size(); ++stage) {
      const int64_t width = int64_t{64} << stage;
      const Scope layer = scope / fmt::format("layer{}", stage + 1);
      std::vector<Block>& blocks = stages_.emplace_back();
      for (int block = 0; block < depths[stage]; ++block, in = Block::kExpansion * width)
        blocks.emplace_back(layer / block, in, width, stage > 0 && block == 0 ? 2 : 1);
    }
  }

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    const Tensor x = relu(stem_(images, mode));
    return through_stages(
        stages_, has_large_stem_ ? max_pool(x, {.size = 3, .stride = 2, .padding = 1}) : x, mode);
  }

 private:
  bool has_large_stem_;
  ConvNorm stem_;
  std::vector<std::vector<Block>> stages_;
};

const RegisterModel<ResNet<BasicBlock>> resnet18{"resnet18", Depths{2, 2, 2, 2}};
const RegisterModel<ResNet<BasicBlock>> resnet34{"resnet34", Depths{3, 4, 6, 3}};
const RegisterModel<ResNet<Bottleneck>> resnet50{"resnet50", Depths{3, 4, 6, 3}};

}  // namespace
}  // namespace unseen

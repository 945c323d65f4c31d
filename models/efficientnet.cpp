// EfficientNet-B0 (Tan and Le, 2019) as the SA paper has it for small images: a stem of stride 1,
// no final 1280-wide layer and no drop-connect.
#include "models/backbone.h"

namespace unseen {
namespace {

// Scales each channel by a gate that looks at the means of all of them.
class SqueezeExcite {
 public:
  SqueezeExcite(const Scope& scope, int64_t channels, int64_t hidden)
      : squeeze_(scope / "se1", channels, hidden), excite_(scope / "se2", hidden, channels) {}

  Tensor operator()(const Tensor& x) const {
    const Tensor gate = sigmoid(excite_(swish(squeeze_(mean(x, {1, 2})))));
    return x * reshape(gate, {x.size(0), 1, 1, x.size(3)});
  }

 private:
  Linear squeeze_, excite_;
};

class MobileBlock {
 public:
  MobileBlock(const Scope& scope, int64_t in, int64_t wide, int64_t out, int64_t kernel,
              int64_t stride)
      : filter_(scope / "conv2", scope / "bn2", wide, wide, {kernel, stride, wide}),
        gate_(scope / "se", wide, in / 4),
        narrow_(scope / "conv3", scope / "bn3", wide, out, {.kernel = 1}),
        has_shortcut_(stride == 1 && in == out) {
    if (wide != in)
      widen_.emplace(scope / "conv1", scope / "bn1", in, wide, ConvShape{.kernel = 1});
  }

  Tensor operator()(const Tensor& x, const Mode& mode) const {
    const Tensor wide = widen_ ? swish((*widen_)(x, mode)) : x;
    const Tensor y = narrow_(gate_(swish(filter_(wide, mode))), mode);
    return has_shortcut_ ? y + x : y;
  }

 private:
  std::optional<ConvNorm> widen_;
  ConvNorm filter_;
  SqueezeExcite gate_;
  ConvNorm narrow_;
  bool has_shortcut_;
};

struct Stage {
  int64_t expansion, kernel, width, blocks, stride;
};
constexpr std::array<Stage, 7> kStages{{{1, 3, 16, 1, 1},
                                        {6, 3, 24, 2, 2},
                                        {6, 5, 40, 2, 2},
                                        {6, 3, 80, 3, 2},
                                        {6, 5, 112, 3, 1},
                                        {6, 5, 192, 4, 2},
                                        {6, 3, 320, 1, 1}}};

class EfficientNet : public Backbone {
 public:
  static constexpr double kDropout = 0.2;

  EfficientNet(const Scope& scope, const ModelSettings& /*settings*/)
      : stem_(scope / "conv1", scope / "bn1", 3, 32) {
    int64_t in = 32, number = 0;
    for (const auto [expansion, kernel, width, blocks, stride] : kStages) {
      std::vector<MobileBlock>& stage = stages_.emplace_back();
      for (int block = 0; block < blocks; ++block, in = width)
        stage.emplace_back(scope / "layers" / number++, in, expansion * in, width, kernel,
                           block == 0 ? stride : 1);
    }
  }

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    return through_stages(stages_, swish(stem_(images, mode)), mode);
  }

 private:
  ConvNorm stem_;
  std::vector<std::vector<MobileBlock>> stages_;
};

const RegisterModel<EfficientNet> registered{"efficientnet"};

}  // namespace
}  // namespace unseen

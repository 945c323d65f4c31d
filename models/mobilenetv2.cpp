// MobileNetV2 (Sandler et al., 2018) as the SA paper has it for small images: plain ReLU, a stride
// of 1 until the third stage, and a shortcut around every block that keeps the image's size.
#include "models/backbone.h"

namespace unseen {
namespace {

// Widen, filter each channel on its own, and narrow again.
class InvertedResidual {
 public:
  InvertedResidual(const Scope& scope, int64_t in, int64_t wide, int64_t out, int64_t stride)
      : widen_(scope / "conv1", scope / "bn1", in, wide, {.kernel = 1}),
        filter_(scope / "conv2", scope / "bn2", wide, wide, {.stride = stride, .groups = wide}),
        narrow_(scope / "conv3", scope / "bn3", wide, out, {.kernel = 1}),
        has_shortcut_(stride == 1) {
    if (has_shortcut_ && in != out)
      project_.emplace(scope / "shortcut", in, out, ConvShape{.kernel = 1});
  }

  Tensor operator()(const Tensor& x, const Mode& mode) const {
    Tensor y = narrow_(relu(filter_(relu(widen_(x, mode)), mode)), mode);
    if (has_shortcut_) y = y + (project_ ? (*project_)(x, mode) : x);
    return y;
  }

 private:
  ConvNorm widen_, filter_, narrow_;
  bool has_shortcut_;
  std::optional<ConvNorm> project_;
};

struct Stage {
  int64_t expansion, width, blocks, stride;
};
constexpr std::array<Stage, 7> kStages{{{1, 16, 1, 1},
                                        {6, 24, 2, 1},
                                        {6, 32, 3, 2},
                                        {6, 64, 4, 2},
                                        {6, 96, 3, 1},
                                        {6, 160, 3, 2},
                                        {6, 320, 1, 1}}};

class MobileNetV2 : public Backbone {
 public:
  MobileNetV2(const Scope& scope, const ModelSettings& /*settings*/)
      : stem_(scope / "conv1", scope / "bn1", 3, 32),
        last_(scope / "conv2", scope / "bn2", kStages.back().width, 1280, {.kernel = 1}) {
    int64_t in = 32, number = 0;
    for (const auto [expansion, width, blocks, stride] : kStages) {
      std::vector<InvertedResidual>& stage = stages_.emplace_back();
      for (int block = 0; block < blocks; ++block, in = width)
        stage.emplace_back(scope / "layers" / number++, in, expansion * in, width,
                           block == 0 ? stride : 1);
    }
  }

  Tensors operator()(const Tensor& images, const Mode& mode) const override {
    Tensors outputs = through_stages(stages_, relu(stem_(images, mode)), mode);
    outputs.back() = relu(last_(outputs.back(), mode));
    return outputs;
  }

 private:
  ConvNorm stem_, last_;
  std::vector<std::vector<InvertedResidual>> stages_;
};

const RegisterModel<MobileNetV2> registered{"mobilenetv2"};

}  // namespace
}  // namespace unseen

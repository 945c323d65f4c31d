// A network without its last layer. One is one file in this folder, and registers itself.
#pragma once

#include <memory>

#include "base/registry.h"
#include "nn/layers.h"

namespace unseen {

struct ModelSettings {
  int64_t image_size = 32;
  double dropout = 0;  // on the pooled feature
};

class Backbone {
 public:
  virtual ~Backbone() = default;

  // From normalised images to the output of each stage, as [N, H, W, C]. The last one, averaged
  // over its pixels, is the feature.
  virtual Tensors operator()(const Tensor& images, const Mode& mode) const = 0;
};

struct ModelEntry {
  static constexpr const char* kKind = "model";
  std::function<std::unique_ptr<Backbone>(const Scope&, const ModelSettings&)> make;
  double dropout = 0;  // its default
};

// The backbone is made as Kind(scope, settings, arguments...).
template <class Kind>
struct RegisterModel {
  template <class... Arguments>
  explicit RegisterModel(const std::string& name, Arguments... arguments) {
    ModelEntry entry{[=](const Scope& scope, const ModelSettings& settings) {
      return std::make_unique<Kind>(scope, settings, arguments...);
    }};
    if constexpr (requires { Kind::kDropout; }) entry.dropout = Kind::kDropout;
    Registry<ModelEntry>::add(name, std::move(entry));
  }
};

}  // namespace unseen

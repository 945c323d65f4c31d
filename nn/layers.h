// Layers with weights. Their names and initial values follow PyTorch's.
#pragma once

#include <optional>

#include "core/ops.h"
#include "nn/weights.h"

namespace unseen {

// What differs between a pass in training and one in testing.
struct Mode {
  bool uses_batch_statistics = false;
  bool updates_statistics = false;
  std::optional<Random> dropout;  // two passes in one Mode drop the same units

  static Mode evaluation() { return {}; }
  static Mode training(const Random& random) { return {true, true, random}; }
};

class Linear {
 public:
  Linear(const Scope& scope, int64_t in, int64_t out);
  Tensor operator()(const Tensor& x) const { return matmul(x, transpose(weight)) + bias; }

  Variable weight, bias;  // [out, in] and [out]
};

struct ConvShape {
  int64_t kernel = 3, stride = 1, groups = 1;
  bool bias = false;
};

// Padded by half its kernel, so that only the stride changes the image's size.
class Conv {
 public:
  Conv(const Scope& scope, int64_t in, int64_t out, ConvShape shape = {});
  Tensor operator()(const Tensor& x) const;
  Tensor without_bias(const Tensor& x) const { return conv2d(x, weight, options_); }

  Variable weight, bias;

 private:
  ConvolutionOptions options_;
};

// Over the last axis, of images or of features.
class BatchNorm {
 public:
  BatchNorm(const Scope& scope, int64_t channels);

  // Normalises x + offset, where the offset has one value for each channel.
  Tensor operator()(const Tensor& x, const Mode& mode, const Tensor& offset = 0) const;

 private:
  Variable gamma_, beta_, running_mean_, running_variance_, batches_;
};

// A convolution, then batch norm.
class ConvNorm {
 public:
  ConvNorm(const Scope& conv, const Scope& norm, int64_t in, int64_t out, ConvShape shape = {})
      : conv_(conv, in, out, shape), norm_(norm, out) {}
  // The two as children 0 and 1 of one scope, as in an nn.Sequential.
  ConvNorm(const Scope& scope, int64_t in, int64_t out, ConvShape shape = {})
      : ConvNorm(scope / 0, scope / 1, in, out, shape) {}

  Tensor operator()(const Tensor& x, const Mode& mode) const;

 private:
  Conv conv_;
  BatchNorm norm_;
};

class Dropout {
 public:
  Dropout(const Scope& scope, double rate) : name_(scope.name()), rate_(rate) {}
  Tensor operator()(const Tensor& x, const Mode& mode) const;

 private:
  std::string name_;
  double rate_;
};

}  // namespace unseen

#include "core/device.h"
#include "core/ops/internal.h"

namespace unseen {
namespace {

using Pass = op::Convolution::Pass;

// The three passes are the partial derivatives of one number, Σ y · conv(x, w), which is linear in
// each of x, w and y. So the gradient of any pass is the other two, with g in place of its result.
Tensor convolve(op::Convolution geometry, Pass pass, const Tensor& first, const Tensor& second) {
  geometry.pass = pass;
  const Tensor result(make_node(geometry, {first.node(), second.node()}, geometry.result_shape()));
  const auto rule_for = [=](const Tensor& source, int role) {
    return GradientRule{source, [=](const Tensor& g) {
                          const auto [x, w, y] = geometry.as_xwy(first, second, g);
                          return role == 0   ? convolve(geometry, Pass::input_gradient, y, w)
                                 : role == 1 ? convolve(geometry, Pass::weight_gradient, x, y)
                                             : convolve(geometry, Pass::forward, x, w);
                        }};
  };
  return with_rules(result, {rule_for(first, pass == Pass::input_gradient ? 2 : 0),
                             rule_for(second, pass == Pass::weight_gradient ? 2 : 1)});
}

}  // namespace

Tensor conv2d(const Tensor& x, const Tensor& weight, ConvolutionOptions options) {
  const auto [stride, padding, groups] = options;
  require(stride > 0 && padding >= 0 && groups > 0,
          "conv2d: stride {}, padding {} and {} groups make no sense", stride, padding, groups);
  if (x.rank() != 4 || weight.rank() != 4 || x.size(3) != weight.size(3) * groups ||
      weight.size(0) % groups != 0 || x.size(1) + 2 * padding < weight.size(1) ||
      x.size(2) + 2 * padding < weight.size(2) || x.count() == 0)
    fail("conv2d: images {} and a weight {} do not match, in {} group(s) with padding {}",
         to_string(x.shape()), to_string(weight.shape()), groups, padding);

  // Channels of zeros change nothing, and let tensor cores take a three-channel image.
  const int64_t multiple = groups == 1 ? current_device()->traits().channel_multiple : 1;
  const int64_t extra = round_up(x.size(3), multiple) - x.size(3);
  const op::Convolution geometry{.images = x.size(0),
                                 .height = x.size(1),
                                 .width = x.size(2),
                                 .channels = x.size(3) + extra,
                                 .filters = weight.size(0),
                                 .kernel_height = weight.size(1),
                                 .kernel_width = weight.size(2),
                                 .stride = stride,
                                 .padding = padding,
                                 .groups = groups};
  const Tensor padded_x = pad(to_real(x), 3, 0, extra);
  return convolve(geometry, Pass::forward, padded_x, pad(to_real(weight), 3, 0, extra));
}

}  // namespace unseen

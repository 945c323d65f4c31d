// What the definitions of ops share.
#pragma once

#include "base/error.h"
#include "core/graph.h"
#include "core/ops.h"

namespace unseen::internal {

// The shape that the operands broadcast to. The error names `op` and the shapes.
Shape common_shape(const char* op, const Tensors& operands);

// A formula of operands that have the right types, without a gradient.
Tensor apply(Formula formula, const Tensors& operands);

// Each element is its position in the layout.
Tensor iota(const Layout& layout);

// The inverse of slice: the entries of x stand at begin, begin + step, ... of an axis of `extent`,
// with zeros between and around them.
Tensor spread(const Tensor& x, int axis, int64_t extent, int64_t begin, int64_t step);

// The shape as three axes, of which axes first to last - 1 make up the middle one.
op::Fold fold_around(const Shape& shape, int first, int last);

}  // namespace unseen::internal

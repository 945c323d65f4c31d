// A fused loop as CUDA statements.
#pragma once

#include "cuda/geometry.h"

namespace unseen::cuda {

// The element type in kernel source.
const char* type_name(DType type);

// The statements for the `lanes` elements from `column` on, in `row` of a matrix of `columns`.
// Buffer parameters[i] is named b<i>.
std::string loop_source(const Loop& loop, const std::vector<Kernel::Reduction>& reductions,
                        int64_t columns, int64_t lanes, const Plan& plan,
                        const std::vector<int>& parameters);

}  // namespace unseen::cuda

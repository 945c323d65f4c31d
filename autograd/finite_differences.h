// Gradients by their definition, to check the others against.
#pragma once

#include "core/tensor.h"

namespace unseen {

// (loss(x + h) − loss(x − h)) / 2h for each element of `source`, in double precision. The source
// is a Variable's value or a tensor made from host values. Note that this sees through
// stop_gradient: it differentiates what is computed, unless HoldStoppedValues was alive.
std::vector<double> finite_differences(const Tensor& loss, const Tensor& source, double h = 1e-6);
// For these elements alone, numbered in row-major order.
std::vector<double> finite_differences(const Tensor& loss, const Tensor& source,
                                       const std::vector<int64_t>& elements, double h = 1e-6);

}  // namespace unseen

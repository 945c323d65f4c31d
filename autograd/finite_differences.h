// Gradients by their definition, to check the others against.
#pragma once

#include "core/tensor.h"

namespace unseen {

// (loss(x + h) − loss(x − h)) / 2h for each element of `source`, in double precision. The source
// is a Variable's value or a tensor made from host values. Note that this sees through
// stop_gradient: it differentiates what is computed.
std::vector<double> finite_differences(const Tensor& loss, const Tensor& source, double h = 1e-6);

}  // namespace unseen

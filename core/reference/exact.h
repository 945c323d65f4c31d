// The meaning of a graph: each node in turn, by its definition, in double precision. Nothing is
// planned or fused. Every back end is tested against this.
#pragma once

#include <map>

#include "core/tensor.h"

namespace unseen {

class Storage;

// Values to read in place of what a storage holds.
using Substitutes = std::map<const Storage*, std::vector<double>>;

std::vector<double> exact_values(const Tensor& tensor, const Substitutes& substitutes = {});

// |found − expected| / |expected|; infinite if their sizes differ or either has a NaN.
double relative_error(const std::vector<double>& found, const std::vector<double>& expected);
double relative_error(const Tensor& found, const std::vector<double>& expected);

}  // namespace unseen

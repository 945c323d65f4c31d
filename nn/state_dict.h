// Weights as PyTorch holds them: filters as [out, in, height, width], and counters as int64.
#pragma once

#include "nn/safetensors.h"
#include "nn/weights.h"

namespace unseen {

StateDict to_state_dict(const Weights& weights);

// Every weight must be there with its shape, or nothing is changed and the error names those that
// are not. Arrays that no weight asks for are passed over.
void load_state_dict(const Weights& weights, const StateDict& arrays, const Path& source);
void load_weight(const Weight& weight, const HostArray& array);

// The shape that the weight has in PyTorch.
Shape pytorch_shape(const Weight& weight);

void save_weights(const Weights& weights, const Path& file);
void load_weights(const Weights& weights, const Path& file);

}  // namespace unseen

// Weights that were trained elsewhere, under the names that OpenOOD, torchvision or timm gave them.
#pragma once

#include "base/options.h"
#include "nn/state_dict.h"

namespace unseen {

// Safetensors or a PyTorch checkpoint, told apart by content.
StateDict read_foreign_weights(const Path& file);

// Finds the network among the arrays, whatever wraps it ("state_dict", "module", "backbone").
// Fails, and changes nothing, if a weight is missing or mis-shaped or if the file's network has
// more layers. `untouched` names top-level parts, such as "fc", that keep their values.
void import_weights(const Weights& weights, const StateDict& arrays, const Path& source,
                    const Words& untouched = {});

}  // namespace unseen

#pragma once

#include "losses/loss.h"

namespace unseen {

// Trains the network's last layer alone, by cross-entropy on cropped and flipped images. All else
// stays as it is, batch norm's statistics included.
void fit_linear_probe(const Session& session, int64_t epochs);

}  // namespace unseen

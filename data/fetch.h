// Bringing a known set into the data directory.
#pragma once

#include "data/catalogue.h"
#include "data/settings.h"

namespace unseen {

// Where the set lies, after downloading and unpacking it if it was absent. It appears whole or not
// at all, and an interrupted download is continued.
Path fetch(const KnownSet& set, const DataSettings& settings);

// "cifar10 is not in DIR. Run ..., or put ... there."
std::string how_to_get(const KnownSet& set, const DataSettings& settings);

}  // namespace unseen

// From a listing to pixels: decoded on all cores, written to the cache, and mapped from there.
#pragma once

#include "data/image_set.h"
#include "data/listing.h"
#include "data/settings.h"

namespace unseen {

struct Decoded {
  ImageSet set;
  Normalisation statistics;  // of these pixels
};

// The cache keeps one version of each `identity`, and none of an empty one. It is used only while
// every file of the listing is unchanged.
Decoded decode(const Listing& listing, const DataSettings& settings, const std::string& identity);

}  // namespace unseen

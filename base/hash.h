// Names for content: cache keys, run identities and checksums.
#pragma once

#include <string>
#include <string_view>

namespace unseen {

// XXH3-128, as 32 hexadecimal digits. It detects accidents, not forgeries.
std::string content_hash(std::string_view bytes);

}  // namespace unseen

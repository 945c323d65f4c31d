// One file from the network.
#pragma once

#include <string>

#include "base/files.h"

namespace unseen {

// A file: address, or one whose host is this machine.
bool is_local_address(const std::string& url);

// Continues whatever `file` already holds, and leaves what it got if it fails.
// With `only_local`, no redirect may leave this machine.
void download(const std::string& url, const Path& file, bool only_local);

// "md5:..." or "sha256:...", by the algorithm that `like` begins with.
std::string checksum_of(const Path& file, const std::string& like);

}  // namespace unseen

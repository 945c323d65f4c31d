// Text files of the source tree that are built into the executable, so that it needs no checkout.
// The Makefile's RESOURCES lists them.
#pragma once

#include <map>
#include <string_view>

namespace unseen {

// Contents by path from the root of the source tree.
const std::map<std::string_view, std::string_view>& resources();

}  // namespace unseen

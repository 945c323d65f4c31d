// Every reader of untrusted bytes, for the property tests and the fuzzer. Whatever the input, each
// must return or throw Error.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace unseen::fixtures {

struct Parser {
  std::function<void(const std::string&)> parse;
  std::vector<std::string> examples;  // that it accepts
};

// Those that read files keep them in `folder`.
std::map<std::string, Parser> all_parsers(const Path& folder);

}  // namespace unseen::fixtures

// What nearly every source includes, parsed once. Each still names what it needs: clang-tidy reads
// them without this.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#ifndef __OPTIMIZE__  // only the tests are built like this
#include <gmock/gmock.h>
#endif

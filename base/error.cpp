#include "base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace unseen {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < to.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

void fail_unknown(std::string_view kind, std::string_view name,
                  const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  const bool close = nearest != known.end() && distance(*nearest) <= (name.size() + 2) / 3;
  fail("unknown {} '{}'{} Choose from: {}", kind, name,
       close ? fmt::format("; did you mean '{}'?", *nearest) : ".", fmt::join(known, ", "));
}

}  // namespace unseen

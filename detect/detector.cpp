#include "detect/detector.h"

#include <algorithm>

namespace unseen {

Words general_detectors() {
  Words names = Detectors::names();
  std::erase_if(names, [](const std::string& name) { return !Detectors::find(name).general; });
  return names;
}

CountSetting::CountSetting(Options& options, const std::string& name, int64_t usual,
                           const std::string& help)
    : name_(name),
      value_(options.integer(name, usual, help, kPositive)),
      given_(options.is_given(name)) {}

int64_t CountSetting::within(int64_t most, int64_t most_by_default,
                             const std::string& limit) const {
  const int64_t value = given_ ? value_ : std::max<int64_t>(std::min(value_, most_by_default), 1);
  if (value > most)
    throw SettingTooLarge(
        fmt::format("--{} must be at most {} ({}), not {}", name_, most, limit, value));
  return value;
}

}  // namespace unseen

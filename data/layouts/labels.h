// Class names from the labels that people type into a manifest.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace unseen::layouts {

class LabelReader {
 public:
  // "" for a missing label. Fails at "Cat" after "cat", which may be one class or two.
  std::string class_of(const std::string& label, int64_t line);

 private:
  std::map<std::string, std::string> spelling_;  // by the name without case or full stop
};

}  // namespace unseen::layouts

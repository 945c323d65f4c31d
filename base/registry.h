// Things chosen by name. Each adds itself from its own file, so no list of them is kept anywhere.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.h"

namespace unseen {

// Entry::kKind says what the entries are in messages: "loss", "model", "detector".
template <class Entry>
class Registry {
 public:
  static void add(const std::string& name, Entry entry) {
    entries().insert_or_assign(name, std::move(entry));
  }

  static bool contains(const std::string& name) { return entries().contains(name); }

  static const Entry& find(const std::string& name) {
    if (!contains(name)) fail_unknown(Entry::kKind, name, names());
    return entries().at(name);
  }

  static std::vector<std::string> names() {
    std::vector<std::string> all;
    all.reserve(entries().size());
    for (const auto& [name, entry] : entries()) all.push_back(name);
    return all;
  }

 private:
  static std::map<std::string, Entry>& entries() {
    static std::map<std::string, Entry> all;
    return all;
  }
};

template <class Entry>
struct Register {
  Register(const std::string& name, Entry entry) { Registry<Entry>::add(name, std::move(entry)); }
};

}  // namespace unseen

// Which of the inputs that a sweep names are here, and what is in them. Each is loaded once.
#pragma once

#include <map>
#include <optional>

#include "data/load.h"

namespace unseen::sweeps {

class Inventory {
 public:
  explicit Inventory(Fetch fetch) : fetch_(fetch) {}

  struct Contents {
    std::string hash;
    int64_t count = 0;  // of a labelled set, its training images
  };
  std::optional<Contents> labelled(const std::string& set, const DataSettings& settings);
  std::optional<Contents> images(const std::string& set, const DataSettings& settings);
  const std::string& file_hash(const Path& file);

  // Why each set that was asked for in vain is absent.
  const std::map<std::string, std::string>& absent() const { return absent_; }

 private:
  std::optional<Contents> find(const std::string& set, const DataSettings& settings, bool labelled);
  bool obtain(const std::string& set, const DataSettings& settings);

  Fetch fetch_;
  std::map<std::string, std::optional<Contents>> found_;
  std::map<std::string, std::string> absent_, file_hashes_;
};

}  // namespace unseen::sweeps

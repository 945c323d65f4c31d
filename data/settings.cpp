#include "data/settings.h"

#include <cstdlib>

namespace unseen {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Path default_data_dir() {
  const std::string chosen = variable("UNSEEN_DATA");
  return chosen.empty() ? cache_dir() / "data" : Path(chosen);
}

DataSettings DataSettings::read(Options& options) {
  const DataSettings usual;
  return {
      options.text("data-dir", usual.data_dir, "where known sets are kept; also $UNSEEN_DATA"),
      options.integer("size", usual.size, "side of the square images, in pixels", {1, 4096}),
      options.integer("limit", 0, "keep the first N images of every set; 0 keeps all",
                      kNotNegative),
      options.flag("skip-bad", false, "pass over images that cannot be decoded, and record them"),
      options.number("test-share", usual.test_share, "share held out of a set with no test split",
                     {0, 1, true, true}),
      options.integer("data-seed", 0, "seed of splits, subsamples and noise sets", kNotNegative),
      options.text("mirror", variable("UNSEEN_MIRROR"), "download from this address instead"),
      options.flag("offline", false, "download nothing, except from a mirror on this machine")};
}

}  // namespace unseen

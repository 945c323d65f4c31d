// What the tests of data/ share.
#pragma once

#include "base/error.h"
#include "data/load.h"
#include "tests/data/fixtures.h"
#include "tests/support/support.h"

namespace unseen::fixtures {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::error_of;
using testing::HasSubstr;
using Levels = std::vector<int>;

// Test images are of one grey each, so a set's first bytes tell which images it holds.
inline Levels levels_of(const ImageSet& set) {
  Levels levels(set.count);
  for (int64_t i = 0; i < set.count; ++i) levels[i] = set.pixels.get()[i * set.values_per_image()];
  return levels;
}

class WithFiles : public ::testing::Test {
 protected:
  std::string at(const std::string& name) const { return dir / name; }
  void put(const Files& files) const { write_files(dir.path(), files); }
  ImageSet load(const std::string& name) const { return load_images(at(name), settings); }
  Levels levels(const std::string& name) const { return levels_of(load(name)); }
  LabelledData labelled(const std::string& name) const { return load_labelled(at(name), settings); }
  std::string refusal(const std::string& name) const {
    return error_of([&] { load(name); });
  }

  // Image i of class c has the level `first` + 50 c + i.
  void put_classes(const std::string& folder, const std::vector<int>& sizes, int first = 0) const {
    for (size_t c = 0; c < sizes.size(); ++c)
      for (int i = 0; i < sizes[c]; ++i)
        put({{fmt::format("{}/{:c}/{:02}.png", folder, 'a' + c, i), grey_png(first + 50 * c + i)}});
  }

  testing::ScratchDir dir;
  DataSettings settings{.data_dir = dir / "data", .size = 4};
};

}  // namespace unseen::fixtures

// What tests of every layer share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "base/files.h"

namespace unseen::testing {

using ::testing::HasSubstr;

// For a test that wants several. TSan cannot see libgomp's barriers, and would report them all.
constexpr int several_threads([[maybe_unused]] int wanted) {
#ifdef __SANITIZE_THREAD__
  return 1;
#else
  return wanted;
#endif
}

// A fresh folder that is removed with this object.
class ScratchDir {
 public:
  ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

// The text of the Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

// Sample files that are not part of the project: `name` under $UNSEEN_SAMPLES or ../shared.
// A test that needs one skips where it does not exist.
Path sample_path(const Path& name);

struct Outcome {
  int status = 0;
  std::string out, err;
};

// The executable that was built with these tests.
Path unseen_executable();
Outcome run_program(const std::vector<std::string>& words);
Outcome run_unseen(std::vector<std::string> words);

}  // namespace unseen::testing

// A run's folder. run.json says what the run is, and result.json exists only once it has finished.
#pragma once

#include "base/files.h"
#include "base/options.h"

namespace unseen {

// A later version may add keys and settings. A new setting's default must be what was done before.
inline constexpr int kRunFormat = 1;

// Fails, naming the file, unless it is a record that this version can read.
Json read_run_record(const Path& file);

// Likewise, from the folder of a run that must have finished.
Json read_result(const Path& folder);

// The settings and data hashes that make a run what it is. Where its files are kept is not one.
Json run_identity(const Json& record);

// A line for each key that both have with another value, or nothing.
std::string differences(const Json& there, const Json& here);

// Of this executable. It changes with any edit to a loss, a network or the engine.
const std::string& build_hash();

// Held by one process at a time.
class RunFolder {
 public:
  explicit RunFolder(Path path);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  const Path& path() const { return path_; }
  bool is_finished() const { return std::filesystem::exists(path_ / "result.json"); }

  // Of the run that it holds; null if it is free for a new one.
  Json record() const;
  void start(const Json& record) const;
  // After a failure. If the run has saved nothing, the folder is free to try other settings in.
  void abandon() const;

 private:
  struct Lock {
    int descriptor = -1;
    ~Lock();
  };
  Path path_;
  Lock lock_;
};

}  // namespace unseen

// A run's folder. run.json says what the run is, and result.json exists only once it has finished.
#pragma once

#include "base/files.h"
#include "base/options.h"

namespace unseen {

inline constexpr int kRunFormat = 1;

// Fails, naming the file, unless it is a record that this version can read.
Json read_run_record(const Path& file);

// Held by one process at a time.
class RunFolder {
 public:
  // Starts the folder with this record, or checks that it holds the same run. `record` has the
  // run's "settings" and "data_hashes".
  RunFolder(Path path, const Json& record);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  const Path& path() const { return path_; }
  bool is_finished() const { return std::filesystem::exists(path_ / "result.json"); }

 private:
  struct Lock {
    int descriptor = -1;
    ~Lock();
  };
  Path path_;
  Lock lock_;
};

// The settings and data hashes that make a run what it is. Where its files are kept is not one.
Json run_identity(const Json& record);

}  // namespace unseen

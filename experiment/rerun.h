// Training a run again from its record alone.
#pragma once

#include "base/files.h"
#include "base/options.h"

namespace unseen {

// Where the new run goes and looks. Those that are empty follow the record.
struct RerunPlaces {
  Path out;
  std::string device;
  Path data_dir;
};

// From a run's folder, or its result.json under any name.
Json read_finished_record(const Path& run);

// Returns the new run's folder.
Path rerun(const Json& original, const RerunPlaces& places);

// Fails unless the two ended with the same weights, and lists how their circumstances differed.
void require_same_weights(const Json& original, const Json& repeated);

}  // namespace unseen

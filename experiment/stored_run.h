// A finished run, opened again from its folder alone.
#pragma once

#include "experiment/configuration.h"

namespace unseen {

struct StoredRun {
  // The network is made on the current device.
  explicit StoredRun(const Path& run_folder);

  Path folder;
  std::shared_ptr<const Json> result;
  std::unique_ptr<Configuration> configuration;
  std::unique_ptr<Network> network;
};

// The settings, with the relative paths of sets made to lead from where the record's command was
// typed, if those sets are still there.
Json with_whole_paths(Json settings, const Json& record);

}  // namespace unseen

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

}  // namespace unseen

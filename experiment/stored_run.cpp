#include "experiment/stored_run.h"

#include <nlohmann/json.hpp>

#include "experiment/run_folder.h"
#include "nn/state_dict.h"

namespace unseen {

StoredRun::StoredRun(const Path& run_folder) : folder(run_folder) {
  require(std::filesystem::exists(folder / "result.json"),
          "{} is not a finished run: it has no result.json", folder.string());
  result = std::make_shared<const Json>(read_run_record(folder / "result.json"));
  Options options = Options::from_json(result->at("settings"));
  configuration = std::make_unique<Configuration>(options);
  network = configuration->make_network(Problem::from_json(result->at("problem")));
  load_weights(network->weights(), folder / "model.safetensors");
}

}  // namespace unseen

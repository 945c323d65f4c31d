#include "experiment/stored_run.h"

#include <nlohmann/json.hpp>

#include "data/selection.h"
#include "experiment/run_folder.h"
#include "nn/state_dict.h"

namespace unseen {

StoredRun::StoredRun(const Path& run_folder) : folder(run_folder) {
  result = std::make_shared<const Json>(read_result(folder));
  Options options = Options::from_json(result->at("settings"));
  configuration = std::make_unique<Configuration>(options);
  network = configuration->make_network(Problem::from_json(result->at("problem")));
  load_weights(network->weights(), folder / "model.safetensors");
}

Json with_whole_paths(Json settings, const Json& record) {
  const Path directory = record.value("directory", ".");
  const auto complete = [&](Json& set) {
    const std::string given = set, whole = directory / given;
    const bool is_known = Catalogue::built_in().sets.contains(SetText(given).base);
    std::error_code unreadable;
    if (!given.empty() && !is_known && exists(Path(SetText(whole).base), unreadable)) set = whole;
  };
  for (const char* key : {"data", "outliers", "data-dir"}) complete(settings.at(key));
  for (Json& set : settings.at("ood")) complete(set);
  return settings;
}

}  // namespace unseen

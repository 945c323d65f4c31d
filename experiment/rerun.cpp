#include "experiment/rerun.h"

#include <nlohmann/json.hpp>

#include "experiment/experiment.h"
#include "experiment/run_folder.h"

namespace unseen {
namespace {

namespace fs = std::filesystem;

// The paths in a record lead from where its command was typed, if that place is still there.
class WorkIn {
 public:
  explicit WorkIn(const Path& directory) {
    std::error_code is_gone;
    fs::current_path(directory, is_gone);
  }
  WorkIn(const WorkIn&) = delete;
  WorkIn& operator=(const WorkIn&) = delete;
  ~WorkIn() {
    std::error_code is_gone;
    fs::current_path(previous_, is_gone);
  }

 private:
  Path previous_ = fs::current_path();
};

Json circumstances(const Json& record) {
  Json facts = record.at("hardware").at("libraries");
  facts.update(record.at("choices"));
  facts["hardware"] = record.at("hardware").at("device");
  for (const char* key : {"version", "build"}) facts[key] = record.at(key);
  facts["begun by build"] = record.value("begun_by_build", record.at("build"));
  return facts;
}

}  // namespace

Json read_finished_record(const Path& run) {
  require(exists(run), "there is no run at {}", run.string());
  Json record = is_directory(run) ? read_result(run) : read_run_record(run);
  require(record.contains("weights_hash"), "{} is not the record of a finished run", run.string());
  return record;
}

Path rerun(const Json& original, const RerunPlaces& places) {
  Json settings = original.at("settings");
  const std::string device = settings.at("device");
  settings["device"] = places.device.empty() ? device.substr(0, device.find(':')) : places.device;
  settings["out"] = absolute(places.out);
  if (!places.data_dir.empty()) settings["data-dir"] = absolute(places.data_dir);

  const WorkIn there(original.value("directory", "."));
  std::error_code unreadable;
  if (places.data_dir.empty() && !fs::exists(settings.value("data-dir", ""), unreadable))
    settings.erase("data-dir");
  // A baseline that is gone is trained again, from its own part of the record.
  if (original.contains("baseline") && !fs::exists(settings.value("from", ""), unreadable))
    settings.erase("from");
  // Where to download from is this machine's affair.
  for (const char* name : {"mirror", "print-plan"}) settings.erase(name);

  Options options = Options::from_json(settings);
  Experiment experiment(options);
  options.reject_unread();
  experiment.repeat(original);
  return places.out;
}

void require_same_weights(const Json& original, const Json& repeated) {
  if (original.at("weights_hash") == repeated.at("weights_hash")) return;
  const std::string changed = differences(circumstances(original), circumstances(repeated));
  fail("the weights differ from the original's. {}{}",
       changed.empty() ? "The records show no cause." : "So do these:", changed);
}

}  // namespace unseen

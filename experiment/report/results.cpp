#include "experiment/report/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "detect/metrics.h"
#include "experiment/report/grouping.h"
#include "experiment/run_folder.h"

namespace unseen::sweeps {
namespace {

void add_findings(Outcome& outcome, const Json& result) {
  for (const char* key : {"accuracy", "ece", "images_per_s", "step_ms"})
    if (result.value(key, Json()).is_number()) outcome.measures[key] = result[key];
  for (const std::string& set : result.value("absent_ood", Words{}))
    add_once(outcome.absent_sets, set);
  outcome.warnings = result.value("warnings", Words{});
}

void add_mean(Outcome& outcome, const std::string& prefix, const Words& sets) {
  for (const DetectionMetric& metric : kDetectionMetrics) {
    std::vector<double> values;
    for (const std::string& set : sets)
      if (const auto found = outcome.measures.find(set + "/" + metric.key);
          found != outcome.measures.end())
        values.push_back(found->second);
    if (const auto mean = estimate(values)) outcome.measures[prefix + metric.key] = mean->mean;
  }
}

void add_detection(Outcome& outcome, const Json& by_set, const Sweep& sweep) {
  for (const auto& [set, found] : by_set.items()) {
    outcome.sets.push_back(set);
    for (const DetectionMetric& metric : kDetectionMetrics)
      if (found.contains(metric.key)) outcome.measures[set + "/" + metric.key] = found[metric.key];
  }
  add_mean(outcome, "", outcome.sets);
  for (const auto& [group, sets] : sweep.groups) add_mean(outcome, group + "/", sets);
}

void add_provenance(Outcome& outcome, const Path& run, const Json& result) {
  outcome.run = run;
  outcome.readings = result.value("readings", Words{});
  outcome.hardware = result.at("hardware").value("device", "");
  outcome.train_seconds = result.value("train_seconds", 0.0);
}

Outcome planned(const Point& point) {
  Outcome outcome{.at = point.at,
                  .absent_sets = point.absent_sets,
                  .missing = point.left_out,
                  .on_stand_in = point.on_stand_in,
                  .test_sets = point.test_sets,
                  .evaluate_flags = point.evaluate_flags};
  if (point.images) outcome.measures["images"] = *point.images;
  if (!point.result.empty()) outcome.missing = "not finished";
  return outcome;
}

// An evaluation with several detectors gives an outcome for each, on an axis of their own.
void add_point(Results& results, const Point& point, const Store& store) {
  Outcome outcome = planned(point);
  if (point.result.empty() || !store.has_finished(point.result)) {
    for (const std::string& job : {point.result, point.run}) {
      if (job.empty() || !exists(store.failure(job))) continue;
      outcome.failed = true;
      outcome.missing =
          fmt::format("{} ({})", read_file(store.failure(job)), store.log(job).string());
    }
    return results.outcomes.push_back(outcome);
  }
  const Json result = Json::parse(read_file(store.result(point.result)), nullptr, false);
  require(result.is_object(), "{} is damaged; remove it, and run the sweep again",
          store.result(point.result).string());
  outcome.missing.clear();
  add_findings(outcome, result);
  if (point.run.empty()) {
    outcome.hardware = result.value("hardware", "");
    return results.outcomes.push_back(outcome);
  }
  add_provenance(outcome, store.folder(point.run), read_run_record(store.result(point.run)));
  outcome.exports = store.folder(point.result) / "report-arrays";
  const Json& detectors = result.at("detectors");
  for (const auto& [name, found] : detectors.items()) {
    Outcome& each = results.outcomes.emplace_back(outcome);
    each.detector = name;
    add_detection(each, found.at("ood"), results.sweep);
    if (detectors.size() == 1) continue;
    each.at["detector"] = name;
    add_once(results.axes, "detector");
  }
}

Results results_of_sweep(const Path& folder) {
  const SweepRecord record = read_sweep_record(folder);
  Results results = planned_results(record);
  results.outcomes.clear();
  for (const Point& point : record.points) add_point(results, point, store_beside(folder));
  return results;
}

Outcome outcome_of_run(const Path& run, const Json& result, bool finished, Words& axes) {
  Outcome outcome{.missing = finished ? "" : "not finished"};
  const Json identity = run_identity(result);
  const Options settings = Options::from_json(identity);
  for (const auto& [name, unused] : identity.items()) {
    if (name.ends_with(" images") && name != "train images") continue;
    outcome.at[name] = fmt::format("{}", fmt::join(settings.given().at(name), " "));
    add_once(axes, name);
  }
  if (!finished) return outcome;
  add_provenance(outcome, run, result);
  add_findings(outcome, result);
  add_detection(outcome, result.at("ood"), {});
  outcome.detector = result.value("score", "msp");
  outcome.exports = run / "report-arrays";
  outcome.evaluate_flags = {"--detectors=own"};
  return outcome;
}

Results results_of_runs(const Path& folder) {
  require(is_directory(folder), "{} is not a folder", folder.string());
  const auto is_run = [](const Path& path) { return exists(path / "run.json"); };
  std::set<Path> runs;
  Words sweeps;
  if (is_run(folder)) runs.insert(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (is_run(entry) && !is_run(folder)) runs.insert(entry);
    if (is_sweep_folder(entry)) sweeps.push_back(entry.path());
  }
  require(!runs.empty() || sweeps.empty(), "{} holds sweeps; name one of them: {}", folder.string(),
          fmt::join(sweeps, ", "));
  require(!runs.empty(), "{} holds neither a sweep nor any run", folder.string());
  Results results{{.title = canonical(folder).filename(), .command = "train"}};
  std::set<std::string> weights;
  std::set<Coordinates> places;
  for (const Path& run : runs) {
    // A rerun is no further seed. Nor is a run of the same settings by an edited program.
    const bool finished = exists(run / "result.json");
    const Json record = read_run_record(run / (finished ? "result.json" : "run.json"));
    Outcome outcome = outcome_of_run(run, record, finished, results.axes);
    const std::string hash = record.value("weights_hash", "");
    const bool is_new_place = places.insert(outcome.at).second,
               is_new_result = weights.insert(hash).second;
    if (!is_new_place && !is_new_result) continue;
    if (!is_new_place) {
      outcome.at["run"] = run.filename();
      add_once(results.axes, "run");
    }
    results.outcomes.push_back(std::move(outcome));
  }
  return results;
}

}  // namespace

std::string Results::caveat() const {
  return changes.empty() ? ""
                         : fmt::format("Not the full experiment: {}.", fmt::join(changes, ", "));
}

Results planned_results(const SweepRecord& record) {
  Results results{record.sweep, record.command_line, record.changes, record.omissions, record.axes};
  for (const Point& point : record.points) results.outcomes.push_back(planned(point));
  return results;
}

Results read_results(const Path& folder) {
  return is_sweep_folder(folder) ? results_of_sweep(folder) : results_of_runs(folder);
}

}  // namespace unseen::sweeps

#include "experiment/report/image_results.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "data/image.h"
#include "data/npy.h"
#include "data/rows.h"
#include "experiment/report/grouping.h"
#include "experiment/run_data.h"
#include "experiment/run_folder.h"
#include "experiment/stored_run.h"
#include "experiment/sweep/process.h"

namespace unseen::sweeps {
namespace {

template <class Number>
std::vector<Number> row_of(const Array& matrix, int64_t row) {
  std::vector<Number> values(matrix.shape.at(1));
  const char* const first = matrix.data.view.data() + row * matrix.strides[0];
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = matrix.type.read(first + i * matrix.strides[1]);
  return values;
}

RunData images_of(const Outcome& outcome) {
  const Json record = read_run_record(outcome.run / "result.json");
  Json settings = record.at("settings");
  if (!outcome.test_sets.empty()) settings["ood"] = outcome.test_sets;
  Options options = Options::from_json(with_whole_paths(settings, record));
  Configuration configuration(options);
  configuration.data.offline = true;
  configuration.recipe.uses_outliers = false;  // the export says which rows are left
  return load_run_data(configuration);
}

// An OOD set that is called "test" or the like is exported with a prefix.
std::string name_in_export(const std::string& set) {
  return std::ranges::count(Words{"train", "test", "validation"}, set) > 0 ? "ood-" + set : set;
}

ScoredSet scored(const Outcome& outcome, ImageSet images, const std::string& name) {
  if (const Path file = outcome.exports / (name + ".rows.npy"); exists(file)) {
    const std::vector<double> rows = read_npy(file).values();
    if (!rows.empty() && std::ranges::max(rows) < images.count)
      images = rows_of(images, {rows.begin(), rows.end()});
  }
  const auto array = [&](const std::string& part) {
    Array found = read_npy(outcome.exports / fmt::format("{}.{}.npy", name, part));
    require(!found.shape.empty() && found.shape[0] == images.count,
            "{} no longer has the images that {} was made from", images.name,
            outcome.exports.string());
    return found;
  };
  return {images, array(outcome.detector).values(), array("logits"), array("features")};
}

}  // namespace

std::vector<float> ScoredSet::feature(int64_t row) const { return row_of<float>(features, row); }

std::vector<double> ScoredSet::probabilities(int64_t row) const {
  std::vector<double> p = row_of<double>(logits, row);
  const double largest = std::ranges::max(p);
  for (double& each : p) each = std::exp(each - largest);
  const double total = std::accumulate(p.begin(), p.end(), 0.0);
  for (double& each : p) each /= total;
  return p;
}

int64_t ScoredSet::predicted(int64_t row) const {
  const std::vector<double> z = row_of<double>(logits, row);
  return std::ranges::max_element(z) - z.begin();
}

std::string ScoredSet::png(int64_t row) const {
  return encode_png(images.pixels.get() + row * images.values_per_image(), images.size,
                    images.size);
}

std::vector<const ScoredSet*> ScoredRun::sets(const Words& names) const {
  std::vector<const ScoredSet*> chosen;
  for (const ScoredSet& set : ood)
    if (names.empty() || std::ranges::count(names, set.images.name) > 0) chosen.push_back(&set);
  return chosen.empty() && !names.empty() ? sets({}) : chosen;
}

void ImageResults::export_arrays(const Outcome& outcome) const {
  fmt::print(stderr, "scoring the images of {}\n", outcome.run.string());
  const Path partial = fmt::format("{}.{}.partial", outcome.exports.string(), getpid());
  Process(kThisProgram, joined({"evaluate", absolute(outcome.run), "--device=" + device_,
                                "--export=" + partial.string()},
                               outcome.evaluate_flags))
      .output();
  for (const char* largest : {"train.features.npy", "train.logits.npy"}) remove(partial / largest);
  std::error_code another_report_was_first;
  rename(partial, outcome.exports, another_report_was_first);
  remove_all(partial);
}

const ScoredRun& ImageResults::of(const Outcome& outcome) {
  const std::pair key{outcome.exports, outcome.detector};
  if (runs_.contains(key)) return runs_[key];
  const RunData data = images_of(outcome);
  if (!exists(outcome.exports)) export_arrays(outcome);
  ScoredRun run{outcome.detector, data.id.classes, scored(outcome, data.id.test, "test")};
  for (const ImageSet& set : data.ood)
    if (std::ranges::count(outcome.sets, set.name) > 0)
      run.ood.push_back(scored(outcome, set, name_in_export(set.name)));
  require(!run.ood.empty(), "{} was tested on no OOD set", outcome.run.string());
  return runs_[key] = std::move(run);
}

}  // namespace unseen::sweeps

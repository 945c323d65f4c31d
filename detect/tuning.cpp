#include "detect/tuning.h"

#include <algorithm>

namespace unseen {
namespace {

std::vector<Options::Given> combinations(const std::vector<Candidates>& sweep,
                                         const Options::Given& given) {
  std::vector<Options::Given> all{{}};
  for (const auto& [setting, values] : sweep) {
    if (given.contains(setting)) continue;
    std::vector<Options::Given> longer;
    for (const Options::Given& start : all)
      for (const std::string& value : values) longer.emplace_back(start)[setting] = {value};
    all = std::move(longer);
  }
  return all;
}

Options::Given joined(Options::Given first, const Options::Given& second) {
  first.insert(second.begin(), second.end());
  return first;
}

}  // namespace

std::unique_ptr<Detector> fit_detector(const DetectorEntry& entry, const Options::Given& given,
                                       Reference& known) {
  Options options(given);
  std::unique_ptr<Detector> detector = entry.make(options);
  detector->fit(known);
  return detector;
}

std::vector<SweepPoint> sweep_detector(const DetectorEntry& entry, const Options::Given& given,
                                       Reference& known, const Features& ood_validation) {
  std::vector<SweepPoint> points;
  for (const Options::Given& settings : combinations(entry.sweep, given)) {
    if (settings.empty()) break;
    try {
      const auto detector = fit_detector(entry, joined(given, settings), known);
      const Scores id = detector->score(known.validation());
      points.push_back({settings, measure_detection(id, detector->score(ood_validation)).auroc});
    } catch (const SettingTooLarge&) {
      continue;
    }
  }
  return points;
}

Options::Given best_settings(Options::Given given, const std::vector<SweepPoint>& sweep) {
  if (sweep.empty()) return given;
  return joined(std::move(given),
                std::ranges::max_element(sweep, {}, &SweepPoint::auroc)->settings);
}

}  // namespace unseen

#include "experiment/sweep/pace.h"

#include <fmt/format.h>

#include <list>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/version.h"
#include "experiment/sweep/process.h"

namespace unseen::sweeps {
namespace {

constexpr double kWorthwhileGain = 1.1;
constexpr size_t kMostPerDevice = 8;

}  // namespace

Pace::Pace(Path program, std::string device, std::string hardware)
    : program_(std::move(program)), device_(std::move(device)), hardware_(std::move(hardware)) {}

double Pace::images_per_second(const Workload& workload, int copies) {
  const Path remembered = cache_dir() / "pace" /
                          content_hash(fmt::format("{} {} {} {}", kVersion, hardware_, copies,
                                                   fmt::join(workload.step, " ")));
  if (exists(remembered))
    if (const Json known = Json::parse(read_file(remembered), nullptr, false); known.is_number())
      return known;

  fmt::print(stderr, "timing {} on {}, {} at a time\n", workload.step[3], device_, copies);
  Words arguments = workload.step;
  // Copies run for longer, so that their timed parts overlap though they start unevenly.
  arguments.insert(arguments.end(),
                   {"--device=" + device_, copies > 1 ? "--seconds=8" : "--seconds=1"});
  std::list<Process> timings;
  for (int i = 0; i < copies; ++i) timings.emplace_back(program_, arguments);
  double total = 0;
  for (Process& timing : timings)
    total += Json::parse(timing.output()).at("images_per_s").get<double>();
  write_cache_file(remembered, Json(total).dump());
  return total;
}

int best_packing(const std::function<double(int copies)>& throughput, int most) {
  int best = 1;
  try {
    while (2 * best <= most && throughput(2 * best) > kWorthwhileGain * throughput(best)) best *= 2;
    return best;
  } catch (const Error&) {
    return best;  // more do not fit in memory
  }
}

void pack_jobs(SweepPlan& plan, const Store& store, Pace& pace, size_t devices) {
  size_t left = 0;
  for (const auto& [name, workload] : plan.workloads) left += store.has_finished(name) ? 0 : 1;
  const int most = std::min(kMostPerDevice, (left + devices - 1) / devices);
  std::map<Words, int> packings;
  for (Job& job : plan.jobs) {
    const auto found = plan.workloads.find(job.trains ? job.name : job.after);
    if (found == plan.workloads.end() || store.has_finished(job.name)) continue;
    const Workload& workload = found->second;
    int& packing = packings[workload.step];
    if (packing == 0)
      packing =
          best_packing([&](int copies) { return pace.images_per_second(workload, copies); }, most);
    job.per_device = packing;
  }
}

double seconds_left(const SweepPlan& plan, const Store& store, Pace& pace) {
  std::map<Words, double> images;
  for (const auto& [name, workload] : plan.workloads)
    if (!store.has_finished(name)) images[workload.step] += workload.images;
  double seconds = 0;
  for (const auto& [step, count] : images) seconds += count / pace.images_per_second({step});
  return seconds;
}

}  // namespace unseen::sweeps

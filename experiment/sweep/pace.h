// How fast a device trains, measured with `unseen bench step` and remembered in the cache.
#pragma once

#include <functional>

#include "experiment/sweep/plan.h"

namespace unseen::sweeps {

class Pace {
 public:
  Pace(Path program, std::string device, std::string hardware);

  // Of `copies` runs at once, all together.
  double images_per_second(const Workload& workload, int copies = 1);

 private:
  Path program_;
  std::string device_, hardware_;
};

// Doubles the number of runs that share a device for as long as that brings a tenth more.
int best_packing(const std::function<double(int copies)>& throughput, int most);

// Lets each training, and the evaluations that follow it, share a device as far as that pays.
void pack_jobs(SweepPlan& plan, const Store& store, Pace& pace, size_t devices);

// The device time that the unfinished trainings would take at the pace of plain cross-entropy.
double seconds_left(const SweepPlan& plan, const Store& store, Pace& pace);

}  // namespace unseen::sweeps

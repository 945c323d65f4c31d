// One training run, from its settings to its result.
#pragma once

#include "experiment/configuration.h"

namespace unseen {

struct RunData;
struct StoredRun;

class Experiment {
 public:
  // Reads every setting of `unseen train`, and has no side effects.
  explicit Experiment(Options& options);

  const Configuration& configuration() const { return configuration_; }

  // The settings of the `ce` run that this one starts from, where its recipe needs a baseline.
  Options::Given baseline_settings() const;

  // Trains, or resumes, or finds the run finished. Returns its folder.
  Path run();
  // The same, on the data and with the kernel choices of an earlier run's record.
  Path repeat(const Json& original);

 private:
  Json describe(const RunData& data) const;
  Path baseline_folder(const Path& folder, const Json& original) const;
  void train_and_test(const Path& folder, const RunData& data, Json record,
                      const StoredRun* baseline) const;

  Configuration configuration_;
  std::string out_, from_;
  double seconds_per_checkpoint_;
  bool prints_plan_;
  Options options_;
};

}  // namespace unseen

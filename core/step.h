// Running tensor code: once, or recorded and replayed.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/device.h"
#include "core/variable.h"

namespace unseen {

struct StepOptions {
  Precision precision = Precision::fp32;
  bool fuse = true;  // off, every op is a kernel of its own: for tests and comparisons
};

// The body runs once, to be recorded, and calling the Step replays what it assigned to Variables.
// Host values freeze at that point, so whatever changes between runs must be a Variable.
//
//   Step descend([&] { w.assign(w - 0.1 * gradient(loss(w), w)); });
//   for (int i = 0; i < 100; ++i) descend();
class Step {
 public:
  explicit Step(const std::function<void()>& body, StepOptions options = {});

  // Does not wait for the device, unless the body prints.
  void operator()() const;
  // Runs it, and gives the seconds that each of plan().tasks took.
  std::vector<double> run_timed() const;
  const Plan& plan() const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

// One Step for each number of rows, recorded when first needed. A short last batch needs its own:
// padding it would change batch norm's statistics.
class StepsByRows {
 public:
  explicit StepsByRows(std::function<void(int64_t rows)> body, StepOptions options = {})
      : body_(std::move(body)), options_(options) {}

  const Step& for_rows(int64_t rows);
  void operator()(int64_t rows) { for_rows(rows)(); }
  // Records afresh from now on, after a host value that the body reads has changed.
  void forget() { steps_.clear(); }

 private:
  std::function<void(int64_t)> body_;
  StepOptions options_;
  std::map<int64_t, Step> steps_;
};

// Computes the tensors now, together. The results hold their values and have no history.
Tensors evaluate(const Tensors& tensors, StepOptions options = {});
Tensor evaluate(const Tensor& tensor, StepOptions options = {});

// Shows a value on stderr: now or, inside a Step, after every run.
void print(const std::string& label, const Tensor& tensor);

}  // namespace unseen

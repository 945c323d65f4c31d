#include "core/step.h"

#include <iostream>

#include "core/plan/plan.h"
#include "core/recording.h"

namespace unseen {
namespace {

Tensor held_in(const std::shared_ptr<Storage>& storage, const Shape& shape) {
  return Tensor(make_node(op::Read{storage, storage->version()}, {}, shape, storage->type()));
}

std::shared_ptr<Storage> keep(const Tensor& tensor) {
  auto storage = std::make_shared<Storage>(tensor.count(), tensor.type());
  Recording::active()->assign(storage, tensor.node());
  return storage;
}

}  // namespace

struct Step::Compiled {
  std::shared_ptr<Device> device = current_device();
  std::vector<std::shared_ptr<Storage>> written;
  std::vector<Recording::Printout> printouts;
  Plan plan;
  std::unique_ptr<Executable> executable;

  void after_run() const {
    for (const auto& storage : written) storage->mark_written();
    for (const auto& [label, shape, storage] : printouts) print(label, held_in(storage, shape));
  }
};

Step::Step(const std::function<void()>& body, StepOptions options) {
  auto compiled = std::make_shared<Compiled>();
  {
    Recording recording;
    body();
    compiled->plan = make_plan(recording.assignments(), *compiled->device, options);
    compiled->printouts = std::move(recording.printouts);
    for (const Assignment& assignment : recording.assignments())
      compiled->written.push_back(assignment.storage);
  }
  compiled->executable = compiled->device->load(compiled->plan);
  compiled_ = std::move(compiled);
}

void Step::operator()() const {
  compiled_->executable->run();
  compiled_->after_run();
}

std::vector<double> Step::run_timed() const {
  std::vector<double> seconds = compiled_->executable->run_timed();
  compiled_->after_run();
  return seconds;
}

const Plan& Step::plan() const { return compiled_->plan; }

const Step& StepsByRows::for_rows(int64_t rows) {
  if (!steps_.contains(rows)) steps_.emplace(rows, Step([&] { body_(rows); }, options_));
  return steps_.at(rows);
}

Tensors evaluate(const Tensors& tensors, StepOptions options) {
  std::vector<std::shared_ptr<Storage>> kept;
  kept.reserve(tensors.size());
  const auto keep_all = [&] {
    for (const Tensor& tensor : tensors) kept.push_back(keep(tensor));
  };
  Step(keep_all, options)();
  Tensors results;
  results.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i)
    results.push_back(held_in(kept[i], tensors[i].shape()));
  return results;
}

Tensor evaluate(const Tensor& tensor, StepOptions options) {
  return evaluate(Tensors{tensor}, options)[0];
}

void print(const std::string& label, const Tensor& tensor) {
  if (Recording* const recording = Recording::active())
    recording->printouts.push_back({label, tensor.shape(), keep(tensor)});
  else
    std::cerr << label << ": " << tensor << '\n';
}

}  // namespace unseen

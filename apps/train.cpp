#include <nlohmann/json.hpp>

#include "apps/command.h"
#include "experiment/experiment.h"
#include "experiment/final_test.h"
#include "experiment/run_folder.h"

namespace unseen {
namespace {

class Train : public Command {
 public:
  explicit Train(Options& options) : experiment_(options) {}

  void run() override {
    const Path folder = experiment_.run();
    fmt::print("{}", summary_of(read_run_record(folder / "result.json")));
    fmt::print(stderr, "saved in {}\n", folder.string());
  }

 private:
  Experiment experiment_;
};

const RegisterCommand<Train> registered{"train",
                                        "Train a network, and test how it detects OOD images",
                                        "unseen train sa resnet18 cifar10 --epochs 30"};

}  // namespace
}  // namespace unseen

#include "apps/command.h"
#include "base/progress.h"
#include "base/table.h"
#include "core/device.h"
#include "detect/made_up.h"
#include "detect/tuning.h"

namespace unseen {
namespace {

struct BenchDetectors : Command {
  int64_t train_count, test_count, width, classes;
  std::string device, format;

  explicit BenchDetectors(Options& options)
      : train_count(options.integer("train", 50000, "training images", {.low = 2})),
        test_count(options.integer("images", 10000, "images scored", kPositive)),
        width(options.integer("width", 512, "entries of a feature", {.low = 2})),
        classes(options.integer("classes", 10, "classes", {.low = 2})),
        device(options.text("device", "auto", "auto, cpu, cuda or cuda:N")),
        format(read_format(options)) {}

  void run() override {
    const UseDevice use(open_device(device));
    MadeUpFeatures source(width, classes);
    Reference known([&] { return source.id(train_count); }, [&] { return source.id(1000); },
                    [&] { return source.last_layer(); });
    known.training();
    known.validation();
    const Features test = source.id(test_count);

    Table table{{"detector", "fit_ms", "score_ms"}};
    const Stopwatch all;
    double fitting = 0;
    for (const std::string& name : general_detectors()) {
      if (Detectors::find(name).needs.images) continue;
      const Stopwatch watch;
      const auto detector = fit_detector(Detectors::find(name), {}, known);
      const double fit_ms = 1e3 * watch.seconds();
      detector->score(test);
      table.rows.push_back({name, Cell(fit_ms, 1), Cell(1e3 * watch.seconds() - fit_ms, 1)});
      fitting += fit_ms;
    }
    table.rows.push_back({"all", Cell(fitting, 1), Cell(1e3 * all.seconds() - fitting, 1)});
    table.notes = {"Statistics that detectors share are charged to the first that needs them."};
    fmt::print("{}", table.render(format));
  }
};

const RegisterCommand<BenchDetectors> registered{
    "bench detectors", "Time the detectors that work from stored features, on made-up ones",
    "unseen bench detectors --width 2048 --classes 100"};

}  // namespace
}  // namespace unseen

#include "experiment/training_loop.h"

#include <atomic>
#include <csignal>

#include "base/progress.h"

namespace unseen {
namespace {

// Less training than this is not worth saving before the final test.
constexpr double kSecondsWorthSaving = 10;

std::atomic<int> stop_signal = 0;

// While one is alive, these signals are only noted.
class DeferSignals {
 public:
  DeferSignals() : interrupt_(std::signal(SIGINT, note)), terminate_(std::signal(SIGTERM, note)) {}
  DeferSignals(const DeferSignals&) = delete;
  DeferSignals& operator=(const DeferSignals&) = delete;
  ~DeferSignals() {
    std::signal(SIGINT, interrupt_);
    std::signal(SIGTERM, terminate_);
  }

 private:
  static void note(int signal) { stop_signal = signal; }
  using Handler = void (*)(int);
  Handler interrupt_, terminate_;
};

// To the last step, or to the one after a signal.
double take_steps(Trainer& trainer, Checkpoints& checkpoints, const LoopSettings& settings) {
  const Session& session = trainer.session();
  const bool reading_stalls = current_device()->traits().runs_ahead;
  const DeferSignals deferred;
  TrainingLog log(settings.folder, session.step);
  Progress progress("training", trainer.total_steps(), session.step);
  const Stopwatch since_start;
  Stopwatch since_checkpoint, since_epoch;
  int64_t images = 0;
  std::string status;

  for (bool stops = false; !stops && session.step < trainer.total_steps();) {
    const int64_t step = session.step, epoch = session.epoch();
    trainer.advance();
    images += trainer.images_in_step(step);

    stops = stop_signal != 0;
    const bool ends_epoch = session.epoch() > epoch,
               is_last = session.step == trainer.total_steps();
    const double unsaved = since_checkpoint.seconds();
    const bool saves = stops || unsaved >= settings.seconds_per_checkpoint ||
                       (is_last && unsaved >= kSecondsWorthSaving);
    if (ends_epoch || saves || !reading_stalls) {
      Scalars scalars = trainer.monitor().read();
      const double images_per_s = images / since_epoch.seconds();
      status = fmt::format("epoch {}/{}  loss {:.3f}  {:.0f} images/s", epoch + 1,
                           session.recipe.epochs, scalars[0].second, images_per_s);
      if (ends_epoch) {
        scalars.insert(scalars.begin(), {"epoch", epoch + 1});
        scalars.insert(scalars.end(),
                       {{"lr", trainer.rate_at(step)}, {"images_per_s", images_per_s}});
        log.add(session.step, scalars);
        images = 0;
        since_epoch = {};
      }
    }
    progress.update(session.step, status);

    if (saves) {
      checkpoints.save({session.step, settings.seconds_so_far + since_start.seconds(),
                        current_device()->choices(), trainer.snapshot()});
      since_checkpoint = {};
    }
  }
  if (stop_signal != 0) checkpoints.wait();
  return settings.seconds_so_far + since_start.seconds();
}

}  // namespace

double train(Trainer& trainer, Checkpoints& checkpoints, const LoopSettings& settings) {
  const double seconds = take_steps(trainer, checkpoints, settings);
  const int signal = stop_signal.exchange(0);
  if (signal == 0) return seconds;
  fmt::print(stderr, "stopped at step {} of {}; the same command resumes from there\n",
             trainer.session().step, trainer.total_steps());
  // A shell ends its loop only if the command dies of the signal.
  std::raise(signal);
  fail("training was interrupted");
}

}  // namespace unseen

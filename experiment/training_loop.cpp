#include "experiment/training_loop.h"

#include <atomic>
#include <csignal>

#include "base/progress.h"

namespace unseen {
namespace {

std::atomic<bool> stop_requested = false;

// While one is alive, these signals only raise the flag.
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
  static void note(int /*signal*/) { stop_requested = true; }
  using Handler = void (*)(int);
  Handler interrupt_, terminate_;
};

}  // namespace

double train(Trainer& trainer, Checkpoints& checkpoints, const LoopSettings& settings) {
  const Session& session = trainer.session();
  const bool reading_stalls = current_device()->traits().runs_ahead;
  TrainingLog log(settings.folder, session.step);
  Progress progress("training", trainer.total_steps(), session.step);
  const DeferSignals deferred;
  const Stopwatch since_start;
  Stopwatch since_checkpoint, since_epoch;
  int64_t images = 0;
  std::string status;

  while (session.step < trainer.total_steps()) {
    const int64_t step = session.step, epoch = session.epoch();
    trainer.advance();
    images += trainer.images_in_step(step);

    const bool ends_epoch = session.epoch() > epoch, stops = stop_requested;
    const bool saves = stops || (since_checkpoint.seconds() >= settings.seconds_per_checkpoint &&
                                 (ends_epoch || !reading_stalls));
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
    if (stops) {
      checkpoints.wait();
      fail("stopped at step {} of {}; the same command resumes from there", session.step,
           trainer.total_steps());
    }
  }
  checkpoints.wait();
  return settings.seconds_so_far + since_start.seconds();
}

}  // namespace unseen

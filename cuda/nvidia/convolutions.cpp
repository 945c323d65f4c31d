#include "cuda/nvidia/convolutions.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/progress.h"
#include "core/plan/describe.h"
#include "core/random.h"
#include "cuda/nvidia/compiler.h"

namespace unseen::cuda {
namespace {

constexpr size_t kLeastTimed = 6, kMostTimed = 24;
constexpr double kSecondsToTime = 1.5;  // most of it goes on loading each engine's code
constexpr int kCallsTimed = 8;
constexpr double kSecondsToLaunch = 20e-6;
constexpr size_t kUsualWorkspace = size_t{64} << 20;

// Of several processes that time the same convolution at once, the first to finish decides for all:
// a link cannot replace a file.
std::string publish_unless_present(const Path& file, const std::string& choice) {
  const Path draft = fmt::format("{}.{:08x}", file.string(), std::random_device{}());
  write_cache_file(draft, choice);
  std::error_code error;
  std::filesystem::create_hard_link(draft, file, error);
  if (error && !std::filesystem::exists(file)) write_cache_file(file, choice);  // no links here
  std::filesystem::remove(draft, error);
  return std::filesystem::exists(file) ? read_file(file) : choice;
}

}  // namespace

Convolutions::Convolutions(Device& device, Modules& modules, cudaStream_t stream,
                           std::byte* tickets, Facts& choices)
    : device_(device), modules_(modules), stream_(stream), tickets_(tickets), choices_(choices) {
  cudnnHandle_t handle = nullptr;
  check(cudnnCreate(&handle), "start");
  handle_.reset(handle);
  check(cudnnSetStream(handle, stream), "take a stream");
}

const ConvolutionPlan& Convolutions::plan_for(const op::Convolution& conv, DType type) {
  const std::string key = engine_key(conv, type);
  const bool is_ready =
      plans_.contains(key) && (!choices_.contains(key) || choices_[key] == plans_.at(key).name);
  if (!is_ready) plans_.insert_or_assign(key, choose(conv, type, key));
  choices_[key] = plans_.at(key).name;
  return plans_.at(key);
}

ConvolutionPlan Convolutions::choose(const op::Convolution& conv, DType type,
                                     const std::string& key) {
  if (choices_.contains(key)) {
    if (auto plan = named(conv, type, choices_.at(key))) return *plan;
    fmt::print(
        stderr,
        "this card or cuDNN lacks the engine recorded for {}, so the last bits will differ\n", key);
  }
  const Path folder = cache_dir() / "engines";
  // A change to one of our own kernels calls for another race.
  std::string race = fmt::format("{} {} {}", device_.description(), cudnnGetVersion(), key);
  for (const OwnEngine& engine : depthwise_engines(conv, type))
    race += engine.launch.name + headers_hash();
  const Path file = folder / content_hash(race);
  if (std::error_code error; std::filesystem::exists(file, error)) {
    if (auto plan = named(conv, type, read_file(file))) return *plan;
    std::filesystem::remove(file, error);
  }
  // Timings vary. Where their outcome cannot be kept, the first engine that works is one to repeat.
  if (!can_write_in(folder)) return fastest(conv, type, 1);
  ConvolutionPlan ours = fastest(conv, type, kMostTimed);
  const std::string agreed = publish_unless_present(file, ours.name);
  return agreed == ours.name ? ours : named(conv, type, agreed).value_or(ours);
}

std::optional<ConvolutionPlan> Convolutions::named(const op::Convolution& conv, DType type,
                                                   const std::string& name) {
  for (const Candidate& engine : candidates(conv, type))
    if (engine.name == name) return engine.plan();
  return std::nullopt;
}

std::vector<Convolutions::Candidate> Convolutions::candidates(const op::Convolution& conv,
                                                              DType type) {
  std::vector<Candidate> all;
  for (const OwnEngine& engine : depthwise_engines(conv, type))
    all.push_back({engine.name, [this, engine] { return plan_own(engine); }});
  for (const Engine& engine : list_engines(handle_.get(), conv, type))
    all.push_back({engine.name, [this, engine] { return plan_engine(handle_.get(), engine); }});
  return all;
}

ConvolutionPlan Convolutions::plan_own(const OwnEngine& engine) {
  modules_.load({engine.launch});
  return {engine.name, engine.launch.workspace_bytes,
          [this, launch = engine.launch](std::array<void*, 3> xwy, void* workspace) {
            return modules_.bind(launch, {xwy[0], xwy[1], xwy[2], workspace, tickets_}, stream_);
          }};
}

// Zeros would run faster than real data does. A block of noise is doubled until it fills the
// buffer.
Memory Convolutions::random_operand(size_t bytes, DType type) {
  constexpr size_t kBlock = 1 << 16;
  HostRandom random(0, "timing");
  std::vector<portable::BFloat16> noise(kBlock / sizeof(portable::BFloat16));
  for (size_t i = 0; i < noise.size();
       ++i)  // two make a float, of which the second is the top half
    noise[i] = portable::BFloat16(
        type == DType::f32 && i % 2 == 0 ? 0 : static_cast<float>(random.uniform() - 0.5));
  Memory memory = device_.allocate(bytes);
  device_.upload(memory.get(), noise.data(), std::min(bytes, kBlock));
  for (size_t filled = kBlock; filled < bytes; filled *= 2)
    check(cudaMemcpyAsync(memory.get() + filled, memory.get(), std::min(filled, bytes - filled),
                          cudaMemcpyDeviceToDevice, stream_),
          "copy memory");
  return memory;
}

// On buffers of its own, so that timing leaves weights and statistics as they are.
ConvolutionPlan Convolutions::fastest(const op::Convolution& conv, DType type, size_t most_timed) {
  const auto bytes = [&](const Shape& shape) { return element_count(shape) * size_of(type); };
  const Memory x = random_operand(bytes(conv.x_shape()), type),
               w = random_operand(bytes(conv.w_shape()), type);
  const Memory y = random_operand(bytes(conv.y_shape()), type);
  const size_t modest =
      std::max(kUsualWorkspace, 2 * (bytes(conv.x_shape()) + bytes(conv.y_shape())));

  std::optional<ConvolutionPlan> best;
  double least_seconds = HUGE_VAL;
  std::string last_failure = "none is deterministic";
  size_t timed = 0;
  const std::vector<Candidate> engines = candidates(conv, type);
  const size_t least_timed = kLeastTimed + depthwise_engines(conv, type).size();
  for (const bool last_resort : {false, true}) {
    const Stopwatch watch;
    for (const Candidate& engine : engines) {
      if (timed >= most_timed || (timed >= least_timed && watch.seconds() > kSecondsToTime)) break;
      const std::optional<ConvolutionPlan> plan = engine.plan();
      if (!plan || (plan->workspace_bytes > modest && !last_resort)) continue;
      try {
        const Memory workspace = device_.allocate(plan->workspace_bytes);
        const auto run = plan->bind({x.get(), w.get(), y.get()}, workspace.get());
        run();  // loads its code, which a capture may not
        const double at_a_glance = replayed_seconds(stream_, 1, run);
        ++timed;
        if (at_a_glance > 2 * least_seconds + kSecondsToLaunch) continue;
        const double seconds = replayed_seconds(stream_, kCallsTimed, run);
        if (seconds < least_seconds) least_seconds = seconds, best = plan;
      } catch (const Error& error) {
        last_failure = error.what();
        // A refusal can be passed over, but after a fault every later call would fail.
        check(cudaStreamSynchronize(stream_),
              fmt::format("run {} for {}", engine.name, title_of({conv})).c_str());
      }
    }
    if (best) return *best;
  }
  fail("cuDNN has no engine for {} in {}: {}", title_of({conv}), name_of(type), last_failure);
}

}  // namespace unseen::cuda

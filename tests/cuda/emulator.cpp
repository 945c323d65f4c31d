#include "tests/cuda/emulator.h"

#include <dlfcn.h>

#include <cstring>
#include <deque>

#include "base/registry.h"
#include "cpu/job.h"
#include "cuda/depthwise.h"
#include "cuda/traits.h"
#include "tests/cuda/blocks.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

using cuda::Launch;

std::map<std::string, stand_in::Entry*> compiled;

// A misaligned vector access, which a GPU would refuse, traps here too.
void compile_for_host(const std::vector<std::optional<Launch>>& launches) {
  std::string unit = "#include \"tests/cuda/cuda_words.h\"\n";
  std::vector<std::string> fresh;
  for (const auto& launch : launches) {
    if (!launch || !compiled.try_emplace(launch->name).second) continue;
    fresh.push_back(launch->name);
    unit += fmt::format(
        "{0}extern \"C\" void enter_{1}(const unseen::stand_in::Thread* thread, void* const* "
        "arguments) {{\n"
        "  unseen::stand_in::call({1}, thread, arguments);\n}}\n",
        launch->source, launch->name);
  }
  if (fresh.empty()) return;
  const ScratchDir dir;
  write_file(dir / "kernels.cpp", unit);
  const Outcome build = run_program({"g++", "-std=c++20", "-shared", "-fPIC", "-I.", "-w",
                                     "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error",
                                     dir / "kernels.cpp", "-o", dir / "kernels.so"});
  require(build.status == 0, "the kernels do not compile for the host:\n{:.3000}", build.err);
  void* const library = dlopen((dir / "kernels.so").c_str(), RTLD_NOW);
  if (library == nullptr) fail("{}", dlerror());
  for (const std::string& name : fresh)
    compiled[name] = reinterpret_cast<stand_in::Entry*>(dlsym(library, ("enter_" + name).c_str()));
}

// Reading what nothing wrote gives NaN.
void poison(std::byte* memory, size_t bytes) { std::memset(memory, 0xFF, bytes); }

// Any convolution that we have a kernel for is given the pinned one, or else the first.
std::optional<Launch> launch_for(const Plan& plan, const Task& task, Facts& choices) {
  const std::vector<cuda::OwnEngine> engines = cuda::depthwise_engines(plan, task);
  if (engines.empty()) return cuda::write_launch(plan, task);
  const auto& conv = std::get<op::Convolution>(task.work);
  std::string& name = choices[cuda::engine_key(conv, plan.buffers[task.writes[0]].type)];
  const auto pinned = std::ranges::find(engines, name, &cuda::OwnEngine::name);
  cuda::OwnEngine engine = pinned != engines.end() ? *pinned : engines[0];
  name = engine.name;
  const std::array xwy = conv.as_xwy(task.reads[0], task.reads[1], task.writes[0]);
  engine.launch.buffers.assign(xwy.begin(), xwy.end());
  return engine.launch;
}

class EmulatedPlan : public Executable {
 public:
  EmulatedPlan(const Plan& plan, Memory arena, Timing timing, Facts& choices)
      : plan_(plan), arena_(std::move(arena)), timing_(timing) {
    for (const Task& task : plan.tasks) launches_.push_back(launch_for(plan, task, choices));
    compile_for_host(launches_);
    for (const Buffer& buffer : plan.buffers)
      addresses_.push_back({buffer.address(arena_.get()), buffer.type});
  }

  void run() override {
    poison(arena_.get(), plan_.arena_bytes);
    std::array<std::deque<int>, 2> queues;
    for (int index = 0; index < std::ssize(plan_.tasks); ++index)
      queues[(plan_.tasks[index].lane == Lane::side) == (timing_ == Timing::side_lane_eager) ? 0
                                                                                             : 1]
          .push_back(index);
    std::vector<bool> is_done(plan_.tasks.size());
    const auto can_start = [&](const std::deque<int>& queue) {
      return !queue.empty() &&
             (plan_.tasks[queue[0]].waits_for < 0 || is_done[plan_.tasks[queue[0]].waits_for]);
    };
    for (size_t turn = 0; turn < plan_.tasks.size(); ++turn) {
      std::deque<int>& queue = queues[can_start(queues[0]) ? 0 : 1];
      require(can_start(queue), "the two lanes wait for each other");
      run_task(queue[0]);
      is_done[queue[0]] = true;
      queue.pop_front();
    }
  }

  std::vector<double> run_timed() override { fail("the emulator's times would mean nothing"); }

 private:
  void run_task(int index) const {
    const std::optional<Launch>& launch = launches_[index];
    if (!launch)
      return cpu::library_job(plan_, plan_.tasks[index], addresses_,
                              Registry<cpu::ProductLibrary>::find("reference"))();

    // The guard after the workspace shows a kernel that uses more than it asked for.
    constexpr size_t kGuard = 4096;
    const std::vector<std::byte> untouched(kGuard, std::byte{0xFF}), zeros(cuda::kTicketBytes);
    std::vector<std::byte> workspace(launch->workspace_bytes + kGuard, std::byte{0xFF}),
        tickets = zeros;
    const auto arguments =
        cuda::launch_arguments(*launch, plan_, arena_.get(), workspace.data(), tickets.data());
    run_blocks(compiled.at(launch->name), arguments.data(), launch->blocks, launch->threads,
               timing_ == Timing::side_lane_lazy);
    require(tickets == zeros, "{} leaves a ticket behind", launch->name);
    require(std::equal(untouched.begin(), untouched.end(), workspace.end() - kGuard),
            "{} overruns its workspace", launch->name);
  }

  const Plan& plan_;
  Memory arena_;
  Timing timing_;
  std::vector<std::optional<Launch>> launches_;
  std::vector<cpu::Address> addresses_;
};

class Emulator : public Device {
 public:
  explicit Emulator(Timing timing) : timing_(timing) {}

  std::string name() const override { return "emulator"; }
  std::string description() const override { return "CUDA on the host"; }
  Facts libraries() const override { return {}; }
  Traits traits() const override { return cuda::kTraits; }
  size_t free_bytes() const override { return host_->free_bytes(); }

  Memory allocate(size_t bytes) override {
    Memory memory = host_->allocate(bytes);
    poison(memory.get(), bytes);
    return memory;
  }
  void upload(std::byte* to, const void* from, size_t bytes) override {
    host_->upload(to, from, bytes);
  }
  void download(void* to, const std::byte* from, size_t bytes) override {
    host_->download(to, from, bytes);
  }
  void wait() override {}
  std::unique_ptr<Executable> load(const Plan& plan) override {
    return std::make_unique<EmulatedPlan>(plan, arena(plan.arena_bytes), timing_, choices_);
  }

  Facts choices() const override { return choices_; }
  void pin(const Facts& choices) override { choices_ = choices; }

 private:
  Timing timing_;
  Facts choices_;
  std::shared_ptr<Device> host_ = open_device("cpu");
};

class PlanningOnly : public Emulator {
 public:
  PlanningOnly() : Emulator(Timing::side_lane_eager) {}
  Memory allocate(size_t bytes) override {
    Memory memory = Emulator::allocate(bytes);
    std::memset(memory.get(), 0, bytes);
    return memory;
  }
  std::unique_ptr<Executable> load(const Plan& /*plan*/) override {
    return std::make_unique<Idle>();
  }

 private:
  struct Idle : Executable {
    void run() override {}
    std::vector<double> run_timed() override { return {}; }
  };
};

}  // namespace

std::shared_ptr<Device> make_planning_only_gpu() { return std::make_shared<PlanningOnly>(); }

std::shared_ptr<Device> make_emulator(Timing timing) { return std::make_shared<Emulator>(timing); }

}  // namespace unseen::testing

#include "tests/cuda/blocks.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"

namespace unseen::testing {
namespace {

constexpr unsigned kWarp = 32, kMostThreads = 1024;
constexpr size_t kStackBytes = 64 << 10;

enum class State { ready, at_barrier, at_shuffle, done };

struct Fibre {
  ucontext_t context{};
  State state = State::ready;
  unsigned long long offered = 0, received = 0;
  int distance = 0;
};

struct Block {
  stand_in::Entry* kernel = nullptr;
  void* const* arguments = nullptr;
  stand_in::Thread running{};
  ucontext_t scheduler{};
  std::vector<Fibre> fibres;
};
Block block;

Fibre& running_fibre() { return block.fibres[block.running.thread.x]; }

void yield(State state) {
  running_fibre().state = state;
  swapcontext(&running_fibre().context, &block.scheduler);
}

unsigned long long shuffle_xor(unsigned long long bits, int distance) {
  running_fibre().offered = bits;
  running_fibre().distance = distance;
  yield(State::at_shuffle);
  return running_fibre().received;
}

void thread_main() {
  block.kernel(&block.running, block.arguments);
  running_fibre().state = State::done;
}

void start(Fibre& fibre, char* stack) {
  fibre.state = State::ready;
  getcontext(&fibre.context);
  fibre.context.uc_stack = {stack, 0, kStackBytes};
  fibre.context.uc_link = &block.scheduler;
  makecontext(&fibre.context, thread_main, 0);
}

// Lets go the warps, or else the block, whose threads have all arrived. False when all are done.
bool release() {
  std::vector<Fibre>& all = block.fibres;
  bool released = false;
  for (size_t first = 0; first + kWarp <= all.size(); first += kWarp) {
    Fibre* const warp = &all[first];
    if (std::ranges::count(warp, warp + kWarp, State::at_shuffle, &Fibre::state) < kWarp) continue;
    for (unsigned lane = 0; lane < kWarp; ++lane) {
      warp[lane].received = warp[lane ^ warp[lane].distance].offered;
      warp[lane].state = State::ready;
    }
    released = true;
  }
  if (released) return true;
  if (std::ranges::count(all, State::done, &Fibre::state) == std::ssize(all)) return false;
  require(std::ranges::count(all, State::at_barrier, &Fibre::state) == std::ssize(all),
          "only some threads of block {} reach a barrier or a shuffle", block.running.block.x);
  for (Fibre& fibre : all) fibre.state = State::ready;
  return true;
}

}  // namespace

void run_blocks(stand_in::Entry* kernel, void* const* arguments, unsigned blocks, unsigned threads,
                bool backwards) {
  require(blocks > 0 && threads > 0 && threads <= kMostThreads,
          "{} blocks of {} threads cannot be launched", blocks, threads);
  static std::vector<char> stacks(kMostThreads * kStackBytes);
  block = {kernel,
           arguments,
           {{}, {}, [] { yield(State::at_barrier); }, shuffle_xor},
           {},
           std::vector<Fibre>(threads)};
  const auto in_order = [&](unsigned i, unsigned count) { return backwards ? count - 1 - i : i; };

  for (unsigned b = 0; b < blocks; ++b) {
    block.running.block.x = in_order(b, blocks);
    for (unsigned t = 0; t < threads; ++t) start(block.fibres[t], &stacks[t * kStackBytes]);
    do {
      for (unsigned t = 0; t < threads; ++t) {
        block.running.thread.x = in_order(t, threads);
        if (running_fibre().state == State::ready)
          swapcontext(&block.scheduler, &running_fibre().context);
      }
    } while (release());
  }
}

}  // namespace unseen::testing

// Runs a fused loop without a compiler: one instruction at a time, over a tile of elements small
// enough that its registers stay in the first-level cache. Memory is then touched once, as in
// compiled code, and choosing the next instruction costs little beside a tile's worth of work.
#pragma once

#include "cpu/job.h"

namespace unseen::cpu {

// Tiles are computed in whole blocks of this many elements, so that each element goes through the
// same vector instructions wherever it stands.
inline constexpr int64_t kBlock = 16;
inline constexpr int64_t kUsualTile = 512, kLargestTile = 2048;

// The length of a tile that holds whole rows of `width`, or 0 if there is none.
int64_t tile_of_rows(int64_t width);

// A loop, with its instructions given registers and bound to memory.
struct TileProgram {
  struct Line {
    Instruction instruction;
    Address source;
    int slot = 0;
    // Positive if the values repeat with this period. They are then kept from tile to tile.
    int64_t period = 0;
    bool can_read_in_place = false;
  };
  // The lines of one period. Those that repeat have no operands, so they can all come first.
  struct Stage {
    int64_t period = 0;
    std::vector<int> lines;
  };
  struct Output {
    Address target;
    int line = 0;
  };

  TileProgram(const Loop& loop, const std::vector<Address>& buffers,
              const std::vector<Kernel::Reduction>& reductions);

  // A tile length at which per-channel values need loading only once.
  int64_t best_tile() const;

  int64_t count = 0;
  std::vector<Line> lines;
  std::vector<Stage> stages;
  std::vector<Output> outputs;
  int slots = 0;
};

// One thread's registers.
class TileRunner {
 public:
  // `totals` are the reductions' results, for a finishing loop: totals[reduction][element].
  TileRunner(const TileProgram& program, int64_t tile, const float* totals = nullptr);

  // Computes and stores elements first to first + count − 1.
  void run(int64_t first, int64_t count);

  const float* values(int line) const { return static_cast<const float*>(values_[line]); }

 private:
  void run_line(int at, int64_t first, int64_t count);

  const TileProgram& program_;
  int64_t pitch_;
  const float* totals_;
  struct alignas(64) Block {
    std::array<float, kBlock> elements;
  };
  std::vector<Block> registers_;
  std::vector<const void*> values_;
  std::vector<std::pair<int64_t, int64_t>> held_;  // each repeating stage's phase and count
};

}  // namespace unseen::cpu

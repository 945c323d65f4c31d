#include <algorithm>
#include <map>
#include <numeric>

#include "cpu/tiles.h"

namespace unseen::cpu {
namespace {

TileProgram::Line bind(const Instruction& instruction, const std::vector<Address>& buffers,
                       const Loop& loop) {
  TileProgram::Line line{instruction};
  const auto repeats = [&](const Layout& layout) {
    return layout.period() < loop.count ? layout.period() : 0;
  };
  if (std::holds_alternative<op::Constant>(instruction.action)) line.period = 1;
  if (const auto* iota = std::get_if<op::Iota>(&instruction.action))
    line.period = repeats(iota->layout);
  if (const auto* lookup = std::get_if<Instruction::Lookup>(&instruction.action))
    line.source = buffers[lookup->buffer];
  if (const auto* load = std::get_if<Instruction::Load>(&instruction.action)) {
    line.source = buffers[load->buffer];
    line.period = repeats(load->layout);
    line.can_read_in_place =
        load->layout.is_contiguous() && size_of(line.source.type) == 4 &&
        std::ranges::count(loop.stores, load->buffer, &Loop::Store::buffer) == 0;
  }
  return line;
}

}  // namespace

int64_t tile_of_rows(int64_t width) {
  const int64_t least = std::lcm(width, kBlock);
  if (least <= kLargestTile) return std::max<int64_t>(kUsualTile / least, 1) * least;
  return width <= kLargestTile ? width : 0;
}

TileProgram::TileProgram(const Loop& loop, const std::vector<Address>& buffers,
                         const std::vector<Kernel::Reduction>& reductions)
    : count(loop.count) {
  const int end = static_cast<int>(loop.code.size());
  std::vector<int> last_use(end), free_slots;
  for (int at = 0; at < end; ++at)
    for (const int operand : loop.code[at].operands) last_use[operand] = at;
  for (const Kernel::Reduction& reduction : reductions) last_use[reduction.value] = end;
  for (const auto [buffer, value] : loop.stores) {
    last_use[value] = end;
    outputs.push_back({buffers[buffer], value});
  }

  // A result may take the slot of one of its own operands, since each element stands alone.
  for (int at = 0; at < end; ++at) {
    for (const int operand : loop.code[at].operands) {
      if (last_use[operand] != at || lines[operand].period > 0) continue;
      free_slots.push_back(lines[operand].slot);
      last_use[operand] = -1;
    }
    Line& line = lines.emplace_back(bind(loop.code[at], buffers, loop));
    const bool reuses = line.period == 0 && !free_slots.empty();
    line.slot = reuses ? free_slots.back() : slots++;
    if (reuses) free_slots.pop_back();
  }

  std::map<int64_t, std::vector<int>, std::greater<>> by_period;
  for (int at = 0; at < end; ++at) by_period[lines[at].period].push_back(at);
  for (const auto& [period, members] : by_period) stages.push_back({period, members});
}

int64_t TileProgram::best_tile() const {
  int64_t width = 1;
  for (const Line& line : lines)
    if (line.period > width && tile_of_rows(line.period) > 0) width = line.period;
  return std::min(tile_of_rows(width), count);
}

}  // namespace unseen::cpu

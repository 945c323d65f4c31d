// The loops over a tile. They are inlined into TileRunner::run, which is built once for each width
// of vector.
#include <math.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
// glibc has vector versions of these, but declares them only under -ffast-math.
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] float sinf(float) noexcept;
[[gnu::simd("notinbranch")]] float cosf(float) noexcept;
}
#endif

#include <algorithm>

#include "cpu/tiles.h"

namespace unseen::cpu {
namespace {

using portable::BFloat16;
using Operands = std::array<const void*, 3>;

// Between one tile's loads come all its formulas, which hides the stream from the processor's own
// prefetcher.
constexpr int64_t kTilesAhead = 2;

UNSEEN_INLINE void prefetch(Address buffer, int64_t first, int64_t count, int64_t end) {
  const int64_t from = first + kTilesAhead * count;
  buffer.prefetch(from, std::min(from + count, end));
}

template <auto kFormula, class Result, class... Arguments, size_t... kOperand>
UNSEEN_INLINE void apply(Result (*)(Arguments...), std::index_sequence<kOperand...>, void* result,
                         Operands in, int64_t count) {
  for (int64_t block = 0; block < count; block += kBlock) {
#pragma omp simd
    for (int64_t i = block; i < block + kBlock; ++i)
      static_cast<Result*>(result)[i] = kFormula(static_cast<const Arguments*>(in[kOperand])[i]...);
  }
}

template <class Result, class... Arguments>
std::index_sequence_for<Arguments...> operands_of(Result (*)(Arguments...));

UNSEEN_INLINE void apply(Formula formula, void* result, Operands in, int64_t count) {
  using F = portable::Formulas<float>;
#define UNSEEN_CASE(name) \
  case Formula::name:     \
    return apply<&F::name>(&F::name, decltype(operands_of(&F::name)){}, result, in, count);
  switch (formula) { UNSEEN_FORMULAS(UNSEEN_CASE) }
}

// Stands in for a buffer whose elements are their own positions.
struct Positions {
  int operator[](int64_t at) const { return static_cast<int>(at); }
};

// Runs are often a few blocks long, and a loop of any length would spend most of that on its ends.
template <class To, class Element>
UNSEEN_INLINE void copy_run(To* to, int64_t count, Element element) {
  int64_t done = 0;
  for (; done + kBlock <= count; done += kBlock) {
#pragma omp simd
    for (int64_t i = done; i < done + kBlock; ++i) to[i] = static_cast<To>(element(i));
  }
  for (; done < count; ++done) to[done] = static_cast<To>(element(done));
}

// Copies along the innermost axis, and turns the others as an odometer does. A loop has fewer than
// 2³¹ elements, and so fewer than 32 axes.
template <class To, class From>
UNSEEN_INLINE void load(To* to, From from, const Layout& layout, int64_t first, int64_t count) {
  const Layout::Axis* const axes = layout.axes.data();
  const size_t last = layout.axes.size() - 1;
  const int64_t width = axes[last].extent, stride = axes[last].stride;
  std::array<int64_t, 32> digits;
  int64_t row_start = layout.offset;
  auto rest = static_cast<uint32_t>(first);
  for (size_t axis = last + 1; axis-- > 0; rest /= static_cast<uint32_t>(axes[axis].extent)) {
    digits[axis] = rest % static_cast<uint32_t>(axes[axis].extent);
    if (axis < last) row_start += digits[axis] * axes[axis].stride;
  }

  for (int64_t done = 0, column = digits[last]; done < count; column = 0) {
    const int64_t run = std::min(width - column, count - done), at = row_start + column * stride;
    if (stride == 1)
      copy_run(to + done, run, [=](int64_t i) { return from[at + i]; });
    else if (stride == 0)
      copy_run(to + done, run, [value = from[at]](int64_t) { return value; });
    else
      for (int64_t i = 0; i < run; ++i) to[done + i] = static_cast<To>(from[at + i * stride]);
    done += run;
    for (size_t axis = last; axis-- > 0; digits[axis] = 0) {
      row_start += axes[axis].stride;
      if (++digits[axis] < axes[axis].extent) break;
      row_start -= axes[axis].extent * axes[axis].stride;
    }
  }
}

template <class To, class From>
UNSEEN_INLINE void look_up(To* to, const From* from, op::Gather gather, Operands in,
                           int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t row = static_cast<const int*>(in[0])[i],
                  column = static_cast<const int*>(in[1])[i];
    const bool inside = row >= 0 && row < gather.rows && column >= 0 && column < gather.columns;
    to[i] = inside ? static_cast<To>(from[row * gather.columns + column]) : To{0};
  }
}

template <class To, class From>
UNSEEN_INLINE void read(const TileProgram::Line& line, void* to, Operands in, int64_t first,
                        int64_t count) {
  const From* const from = line.source.as<From>();
  if (const auto* lookup = std::get_if<Instruction::Lookup>(&line.instruction.action))
    return look_up(static_cast<To*>(to), from, lookup->gather, in, count);
  load(static_cast<To*>(to), from, std::get<Instruction::Load>(line.instruction.action).layout,
       first, count);
}

UNSEEN_INLINE void read(const TileProgram::Line& line, void* to, Operands in, int64_t first,
                        int64_t count) {
  switch (line.source.type) {
    case DType::f32: return read<float, float>(line, to, in, first, count);
    case DType::bf16: return read<float, BFloat16>(line, to, in, first, count);
    case DType::i32: return read<int, int>(line, to, in, first, count);
    case DType::u8: return read<int, uint8_t>(line, to, in, first, count);
  }
}

UNSEEN_INLINE void store(Address to, const void* values, int64_t first, int64_t count) {
  const auto* const reals = static_cast<const float*>(values);
  const auto* const integers = static_cast<const int*>(values);
  switch (to.type) {
    case DType::f32: return convert(to.as<float>() + first, reals, count);
    case DType::bf16: return convert(to.as<BFloat16>() + first, reals, count);
    case DType::i32: return convert(to.as<int>() + first, integers, count);
    case DType::u8: return convert(to.as<uint8_t>() + first, integers, count);
  }
}

}  // namespace

UNSEEN_VECTORISED void read_reals(float* to, Address from, int64_t first, int64_t count) {
  if (from.type == DType::f32) return convert(to, from.as<float>() + first, count);
  convert(to, from.as<BFloat16>() + first, count);
}

UNSEEN_VECTORISED void write_reals(Address to, int64_t first, const float* from, int64_t count) {
  store(to, from, first, count);
}

// The extra block keeps slots from all mapping to the same sets of the cache.
TileRunner::TileRunner(const TileProgram& program, int64_t tile, const float* totals)
    : program_(program),
      pitch_(divide_up(tile, kBlock) + 1),
      totals_(totals),
      registers_(program.slots * pitch_),
      values_(program.lines.size()),
      held_(program.stages.size()) {}

UNSEEN_INLINE void TileRunner::run_line(int at, int64_t first, int64_t count) {
  const TileProgram::Line& line = program_.lines[at];
  const auto& action = line.instruction.action;
  void* const result = &registers_[line.slot * pitch_];
  values_[at] = result;
  Operands in{};
  for (size_t i = 0; i < line.instruction.operands.size(); ++i)
    in[i] = values_[line.instruction.operands[i]];

  if (const auto* step = std::get_if<op::Apply>(&action)) {
    apply(step->formula, result, in, count);
  } else if (const auto* constant = std::get_if<op::Constant>(&action)) {
    if (line.instruction.is_integer)
      std::fill_n(static_cast<int*>(result), count, static_cast<int>(constant->value()));
    else
      std::fill_n(static_cast<float*>(result), count, static_cast<float>(constant->value()));
  } else if (const auto* iota = std::get_if<op::Iota>(&action)) {
    load(static_cast<int*>(result), Positions{}, iota->layout, first, count);
  } else if (const auto* total = std::get_if<Instruction::Total>(&action)) {
    convert(static_cast<float*>(result), totals_ + total->reduction * program_.count + first,
            count);
  } else {
    const auto* stream = std::get_if<Instruction::Load>(&action);
    const bool is_stream =
        stream != nullptr && stream->layout.axes.size() == 1 && stream->layout.axes[0].stride == 1;
    const int64_t offset = is_stream ? stream->layout.offset : 0;
    if (is_stream) prefetch(line.source, offset + first, count, offset + program_.count);
    if (line.can_read_in_place && count % kBlock == 0)
      values_[at] = line.source.as<float>() + offset + first;
    else if (is_stream && line.source.type == DType::bf16)
      convert(static_cast<float*>(result), line.source.as<BFloat16>() + offset + first, count);
    else
      read(line, result, in, first, count);
  }
}

UNSEEN_VECTORISED void TileRunner::run(int64_t first, int64_t count) {
  auto held = held_.begin();
  for (const auto& [period, lines] : program_.stages) {
    if (period > 0) {
      const int64_t phase = static_cast<uint32_t>(first) % static_cast<uint32_t>(period);
      auto& [held_phase, held_count] = *held++;
      if (held_phase == phase && held_count >= count) continue;
      held_phase = phase;
      held_count = count;
    }
    for (const int at : lines) run_line(at, first, count);
  }
  for (const auto& [target, line] : program_.outputs) {
    prefetch(target, first, count, program_.count);
    store(target, values_[line], first, count);
  }
}

}  // namespace unseen::cpu

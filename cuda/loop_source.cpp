#include "cuda/loop_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/overloaded.h"

namespace unseen::cuda {
namespace {

using Axes = std::vector<Layout::Axis>;
using Terms = std::vector<std::string>;

// Σ (index's digit on each axis) · stride. All else is constant, so no real division is left.
void add_terms(Terms& terms, const Axes& axes, const std::string& index, const char* suffix) {
  int64_t below = 1;
  for (size_t i = axes.size(); i-- > 0; below *= axes[i].extent) {
    if (axes[i].stride == 0 || axes[i].extent == 1) continue;
    std::string term = index;
    if (below > 1) term += fmt::format(" / {}U", below);
    if (i > 0) term += fmt::format(" % {}U", axes[i].extent);
    if (axes[i].stride != 1) term += fmt::format(" * {}{}", axes[i].stride, suffix);
    terms.push_back(term);
  }
}

// Moves the axes that make up the last `columns` elements from `axes` to `inner`, if they can be
// cut there.
bool cut_off(Axes& axes, Axes& inner, int64_t columns) {
  while (columns > 1) {
    Layout::Axis& last = axes.back();
    const int64_t taken = std::min(last.extent, columns);
    if (last.extent % taken != 0 || columns % taken != 0) return false;
    inner.insert(inner.begin(), {taken, last.stride});
    last = {last.extent / taken, last.stride * taken};
    if (last.extent == 1) axes.pop_back();
    columns /= taken;
  }
  return true;
}

std::string real_literal(double value) {
  const auto narrow = static_cast<float>(value);
  if (std::isfinite(narrow)) return fmt::format("float({:#})", value);
  return fmt::format("portable::same_bits<float>({:#x}U)", portable::same_bits<unsigned>(narrow));
}

class LoopWriter {
 public:
  LoopWriter(int64_t columns, int64_t lanes, const Plan& plan, const std::vector<int>& parameters)
      : columns_(columns), lanes_(lanes), plan_(plan), parameters_(parameters) {}

  void compute(size_t at, const Instruction& instruction) {
    const char* const type = instruction.is_integer ? "int" : "float";
    const std::string operands = fmt::format("r{}", fmt::join(instruction.operands, ", r"));
    const std::string value = std::visit(
        Overloaded{[&](const op::Constant& constant) {
                     return instruction.is_integer
                                ? fmt::format("{}", static_cast<int>(constant.value()))
                                : real_literal(constant.value());
                   },
                   [&](const op::Iota& iota) {
                     return fmt::format("int({})", lane_position(iota.layout));
                   },
                   [&](const Instruction::Load& load) {
                     return fmt::format("{}({})", type, element(at, load));
                   },
                   [&](const Instruction::Lookup& lookup) {
                     return fmt::format("look_up<{}, {}, {}>({}, {})", type, lookup.gather.rows,
                                        lookup.gather.columns, name(lookup.buffer), operands);
                   },
                   [](const Instruction::Total& total) {
                     return fmt::format("totals[{}]", total.reduction);
                   },
                   [&](const op::Apply& apply) {
                     return fmt::format("F::{}({})", name_of(apply.formula), operands);
                   }},
        instruction.action);
    each_lane_ += fmt::format("      const {} r{} = {};\n", type, at, value);
  }

  void accumulate(size_t k, Kernel::Reduction reduction) {
    each_lane_ +=
        fmt::format("      running[{0}].lane[lane] = F::{1}(running[{0}].lane[lane], r{2});\n", k,
                    name_of(reduction.combine), reduction.value);
  }

  void store(size_t k, Loop::Store output) {
    const char* const type = type_name(plan_.buffers[output.buffer].type);
    before_ += fmt::format("    Pack<{}, {}> out{};\n", type, lanes_, k);
    each_lane_ +=
        fmt::format("      out{}.lane[lane] = static_cast<{}>(r{});\n", k, type, output.value);
    after_ += fmt::format("    store({} + (row * {}U + column), out{});\n", name(output.buffer),
                          columns_, k);
  }

  std::string text() const {
    return fmt::format(
        "{}#pragma unroll\n    for (unsigned lane = 0; lane < {}; ++lane) {{\n{}    }}\n{}",
        before_, lanes_, each_lane_, after_);
  }

 private:
  std::string name(int buffer) const {
    return fmt::format("b{}", std::ranges::find(parameters_, buffer) - parameters_.begin());
  }

  // Terms of the row and of the column are kept apart where they can be, so that the compiler sees
  // what does not change from row to row.
  std::string position(const Layout& layout, const std::string& column) const {
    const int64_t last = layout.position(element_count(layout.shape()) - 1);
    const char* const suffix = last > std::numeric_limits<int32_t>::max() ? "ULL" : "U";
    Terms terms;
    if (layout.offset != 0) terms.push_back(fmt::format("{}", layout.offset));
    Axes outer = layout.axes, inner;
    if (cut_off(outer, inner, columns_)) {
      add_terms(terms, outer, "row", suffix);
      add_terms(terms, inner, column, suffix);
    } else {
      add_terms(terms, layout.axes, fmt::format("(row * {}U + {})", columns_, column), suffix);
    }
    return terms.empty() ? "0" : fmt::format("{}", fmt::join(terms, " + "));
  }

  bool lanes_share_a_run(const Layout& layout) const {
    return layout.axes.back().extent % lanes_ == 0;
  }

  std::string lane_position(const Layout& layout) const {
    if (!lanes_share_a_run(layout)) return position(layout, "(column + lane)");
    const int64_t stride = lanes_ > 1 ? layout.axes.back().stride : 0;
    return position(layout, "column") + (stride != 0 ? fmt::format(" + lane * {}ULL", stride) : "");
  }

  std::string element(size_t at, const Instruction::Load& load) {
    const Layout& layout = load.layout;
    const bool is_one_pack =
        lanes_ > 1 && lanes_share_a_run(layout) && layout.axes.back().stride == 1 &&
        layout.offset % lanes_ == 0 &&
        std::all_of(layout.axes.begin(), layout.axes.end() - 1,
                    [&](Layout::Axis axis) { return axis.stride % lanes_ == 0; });
    if (!is_one_pack) return fmt::format("{}[{}]", name(load.buffer), lane_position(layout));
    before_ += fmt::format("    const auto in{} = load<{}>({} + ({}));\n", at, lanes_,
                           name(load.buffer), position(layout, "column"));
    return fmt::format("in{}.lane[lane]", at);
  }

  int64_t columns_, lanes_;
  const Plan& plan_;
  const std::vector<int>& parameters_;
  std::string before_, each_lane_, after_;
};

}  // namespace

const char* type_name(DType type) {
  return std::array{"float", "BFloat16", "int", "unsigned char"}[static_cast<size_t>(type)];
}

std::string loop_source(const Loop& loop, const std::vector<Kernel::Reduction>& reductions,
                        int64_t columns, int64_t lanes, const Plan& plan,
                        const std::vector<int>& parameters) {
  LoopWriter writer(columns, lanes, plan, parameters);
  for (size_t at = 0; at < loop.code.size(); ++at) writer.compute(at, loop.code[at]);
  for (size_t k = 0; k < reductions.size(); ++k) writer.accumulate(k, reductions[k]);
  for (size_t k = 0; k < loop.stores.size(); ++k) writer.store(k, loop.stores[k]);
  return writer.text();
}

}  // namespace unseen::cuda

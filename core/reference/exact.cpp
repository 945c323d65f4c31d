#include "core/reference/exact.h"

#include <cmath>
#include <unordered_map>

#include "core/device.h"
#include "core/reference/products.h"

namespace unseen {
namespace {

using Values = std::vector<double>;
using Inputs = std::vector<const double*>;
using Formulas = portable::Formulas<double>;

template <class Element>
Values download_as(const Storage& storage) {
  std::vector<Element> held(storage.count());
  storage.download(held.data());
  return {held.begin(), held.end()};
}

struct Evaluator {
  const Substitutes& substitutes;
  const Inputs& in;
  Values& out;

  void operator()(const op::Read& read) const {
    const Storage& storage = *read.storage;
    out = substitutes.contains(&storage) ? substitutes.at(&storage)
          : storage.type() == DType::f32 ? download_as<float>(storage)
          : storage.type() == DType::i32 ? download_as<int32_t>(storage)
                                         : download_as<uint8_t>(storage);
  }

  void operator()(const op::Constant& constant) const { std::ranges::fill(out, constant.value()); }

  void operator()(const op::Iota& iota) const {
    for (size_t i = 0; i < out.size(); ++i) out[i] = static_cast<double>(iota.layout.position(i));
  }

  void operator()(const op::View& view) const {
    for (size_t i = 0; i < out.size(); ++i) out[i] = in[0][view.layout.position(i)];
  }

  void operator()(const op::Apply& apply) const {
    std::array<double, 3> operands{};
    for (size_t i = 0; i < out.size(); ++i) {
      for (size_t j = 0; j < in.size(); ++j) operands[j] = in[j][i];
      out[i] = apply_exactly(apply.formula, operands);
    }
  }

  void operator()(const op::Gather& gather) const {
    for (size_t i = 0; i < out.size(); ++i) {
      const auto row = static_cast<int64_t>(in[1][i]), column = static_cast<int64_t>(in[2][i]);
      const bool inside = row >= 0 && row < gather.rows && column >= 0 && column < gather.columns;
      out[i] = inside ? in[0][row * gather.columns + column] : 0;
    }
  }

  void operator()(const op::Reduce& reduce) const {
    const auto [outer, reduced, inner] = reduce.fold;
    const bool adds = reduce.combine == Formula::add;
    std::ranges::fill(out, adds ? 0 : -HUGE_VAL);
    for (int64_t i = 0; i < outer * reduced * inner; ++i) {
      double& total = out[i / (reduced * inner) * inner + i % inner];
      total = adds ? total + in[0][i] : Formulas::maximum(total, in[0][i]);
    }
  }

  void operator()(const op::Matmul& product) const {
    reference::multiply(product, in[0], in[1], out.data());
  }

  void operator()(const op::Convolution& conv) const {
    reference::convolve(conv, in[0], in[1], out.data());
  }

  void operator()(const op::Routine& routine) const {
    for (int item = 0; item < routine.items; ++item)
      run_alone(routine.kind, item, routine.arguments(in, out.data()));
  }
};

}  // namespace

std::vector<double> exact_values(const Tensor& tensor, const Substitutes& substitutes) {
  std::unordered_map<const Node*, Values> values;
  for (const Node* node : nodes_under({tensor.node()})) {
    Inputs inputs;
    for (const NodePtr& input : node->inputs) inputs.push_back(values.at(input.get()).data());
    Values& out = values[node] = Values(element_count(node->shape));
    std::visit(Evaluator{substitutes, inputs, out}, node->operation);
  }
  return values.at(tensor.node().get());
}

double relative_error(const std::vector<double>& found, const std::vector<double>& expected) {
  if (found.size() != expected.size()) return HUGE_VAL;
  double error = 0, size = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    error += (found[i] - expected[i]) * (found[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return std::isnan(error) ? HUGE_VAL : error == 0 ? 0 : std::sqrt(error / size);
}

double relative_error(const Tensor& found, const std::vector<double>& expected) {
  const std::vector<float> values = found.values();
  return relative_error({values.begin(), values.end()}, expected);
}

}  // namespace unseen

#include "tests/core/op_cases.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "autograd/gradients.h"
#include "core/graph.h"
#include "core/random.h"

namespace unseen::testing {
namespace {

using In = const Tensors&;
constexpr bool kNoDifferences = false;

Tensor some_labels() { return Tensor::integers({5}, {2, 0, 3, 3, 1}); }

std::vector<OpCase> elementwise_cases() {
  return {
      {"arithmetic",
       {{3, 5}, {5}, {3, 1}},
       [](In x) { return (x[0] + x[1]) * x[2] - x[0] / (2 + square(x[1])); }},
      {"multiply_add", {{3, 5}, {5}, {3, 1}}, [](In x) { return multiply_add(x[0], x[1], x[2]); }},
      {"scalars", {{}, {}}, [](In x) { return -x[0] * x[1] + 3; }},
      {"exp_log",
       {{4, 9}},
       [](In x) { return log(1 + exp(x[0])) + log1p(square(x[0])) + sqrt(1 + abs(x[0])); }},
      {"trigonometry",
       {{37}},
       [](In x) { return sin(x[0]) * cos(2 * x[0]) + floor(x[0]) + sign(x[0]); }},
      {"activations",
       {{6, 8}},
       [](In x) { return relu(x[0]) + sigmoid(x[0]) * swish(x[0]) + softplus(x[0]); }},
      {"saturated",
       {{16}},
       [](In x) { return sigmoid(200 * x[0]) + swish(200 * x[0]) + softplus(200 * x[0]); }},
      {"choices",
       {{4, 6}, {6}},
       [](In x) {
         return where(x[0] > x[1], maximum(x[0], 0.3), minimum(x[1], x[0] * 2)) +
                clamp(x[0], -0.5, 0.5);
       }},
      {"integers",
       {{12}},
       [](In x) {
         const Tensor i = arange(12) - 5;
         return x[0] * (floor_divide(i, 3) + i % 4 + maximum(i, 2) * minimum(i, 0) + (i != 3) +
                        where(i <= 1, i, -i) + to_int(3 * x[0]));
       }},
      {"random",
       {{8, 5}},
       [](In x) {
         Random random(7, "case", Tensor::integers({}, {3}));
         const Tensor noise = random.normal({8, 5});
         const Tensor mask = random.bernoulli({8, 1}, 0.5);
         return take_rows(x[0] * noise + mask, random.permutation(8));
       }},
      {"stop_gradient", {{7}}, [](In x) { return x[0] * stop_gradient(x[0]); }, kNoDifferences},
      {"stated_gradient",
       {{7}},
       [](In x) { return with_gradient(sum(sin(x[0])), x[0], cos(x[0])); }},
      {"second_order",
       {{3, 4}},
       [](In x) { return gradient(sum(square(log_softmax(x[0]))), x[0]); }},
      {"long_map", {{70, 1001}, {1001}}, [](In x) { return x[0] * x[1] + 1; }, kNoDifferences},
  };
}

std::vector<OpCase> arrangement_cases() {
  return {
      {"permute",
       {{2, 3, 4}},
       [](In x) { return reshape(permute(exp(x[0]), {2, 0, 1}), {6, 4}) * 2; }},
      {"slice_of_reshaped_transpose",
       {{4, 6}},
       [](In x) { return slice(reshape(transpose(x[0]), {4, 6}), 1, 1, 5); }},
      {"slices",
       {{6, 7, 8}},
       [](In x) { return slice(slice(rows_from(x[0], 2), 1, 1, 7, 2), 2, 0, 8, 3); }},
      {"misaligned_slice",
       {{3, 17}},
       [](In x) { return slice(x[0], 1, 1, 17) * slice(x[0], 1, 0, 16); }},
      {"broadcast", {{3, 1, 8}}, [](In x) { return broadcast_to(x[0], {2, 3, 4, 8}); }},
      {"pad", {{2, 3, 4}}, [](In x) { return pad(pad(x[0], 1, 2, 1), -1, 0, 4); }},
      {"concat",
       {{2, 3}, {4, 3}, {6, 2}},
       [](In x) { return concat({concat({x[0], first_rows(x[1], 0), x[1]}), x[2]}, 1); }},
      {"take_rows", {{4, 2, 3}}, [](In x) { return take_rows(x[0], some_labels()); }},
      {"pick",
       {{5, 4}},
       [](In x) { return pick(x[0], some_labels()) * one_hot(some_labels(), 4); }},
      {"gather_out_of_range",
       {{3, 4}},
       [](In x) { return gather(x[0], {unsqueeze(some_labels(), 1) - 1, arange(6) - 1}); }},
  };
}

std::vector<OpCase> reduction_cases() {
  const auto both = [](int axis) {
    return [axis](In x) { return sum(square(x[0]), {axis}) * max(x[0], {axis}); };
  };
  return {
      {"sum_all", {{3, 4, 5}}, [](In x) { return sum(square(x[0])) + mean(x[0]); }},
      {"apart_axes",
       {{3, 4, 5}},
       [](In x) { return mean(x[0], {0, 2}, Keep::yes) * min(x[0], {1}, Keep::yes); }},
      {"softmax",
       {{5, 10}},
       [](In x) { return softmax(x[0]) + log_softmax(x[0]) * logsumexp(x[0]); }},
      {"large_logits", {{5, 10}}, [](In x) { return log_softmax(200 * x[0]); }},
      {"unit", {{4, 16}}, [](In x) { return unit(x[0]); }},
      {"argmax", {{6, 7}}, [](In x) { return pick(x[0], argmax(x[0])); }},
      {"kth", {{3, 40}}, [](In x) { return kth_smallest(x[0], 7) * kth_largest(x[0], 1); }},
      {"wide_kth", {{2, 700}}, [](In x) { return kth_smallest(x[0], 300); }, kNoDifferences},
      {"tall_columns", {{2500, 24}}, both(0), kNoDifferences},
      {"odd_columns", {{700, 131}}, both(0), kNoDifferences},
      {"wide_columns", {{5, 4100}}, both(0), kNoDifferences},
      {"long_rows", {{3, 20001}}, both(1), kNoDifferences},
      {"short_rows", {{3001, 3}}, both(1), kNoDifferences},
      {"middle_axis", {{9, 70, 40}}, both(1), kNoDifferences},
  };
}

std::vector<OpCase> sequential_cases() {
  const auto factorise = [](In x) { return cholesky(matmul(transpose(x[0]), x[0])); };
  return {
      // The first and last labels are no centre's, and one centre has no row.
      {"follow_rows",
       {{3, 6}, {7, 6}},
       [](In x) {
         return follow_rows(x[0], x[1], Tensor::integers({7}, {-1, 2, 0, 2, 2, 0, 3}), 0.7);
       }},
      {"wide_follow_rows",
       {{4, 300}, {270, 300}},
       [](In x) { return follow_rows(x[0], x[1], arange(270) % 5, 0.5); },
       kNoDifferences},
      {"cholesky", {{2, 40, 11}}, factorise, kNoDifferences},
      {"wide_cholesky", {{600, 270}}, factorise, kNoDifferences},
  };
}

std::vector<OpCase> network_cases() {
  const auto conv = [](ConvolutionOptions options) {
    return [options](In x) { return conv2d(x[0], x[1], options); };
  };
  return {
      {"matmul", {{3, 5}, {5, 4}}, [](In x) { return matmul(x[0], x[1]); }},
      {"matmul_transposed",
       {{5, 3}, {4, 5}},
       [](In x) { return matmul(transpose(x[0]), transpose(x[1])); }},
      {"matmul_batched",
       {{2, 3, 5}, {2, 4, 5}},
       [](In x) { return matmul(x[0], transpose(x[1])); }},
      {"matmul_of_slices",
       {{4, 6}},
       [](In x) { return matmul(slice(x[0], 1, 1, 4), rows_from(x[0], 1)); }},
      {"conv", {{2, 5, 4, 3}, {8, 3, 3, 3}}, conv({.padding = 1})},
      {"conv_many_channels", {{2, 5, 3, 64}, {80, 3, 3, 64}}, conv({.padding = 1}), kNoDifferences},
      {"conv_many_tiles", {{13, 13, 16, 64}, {64, 3, 3, 64}}, conv({.padding = 1}), kNoDifferences},
      {"conv_many_weights",
       {{3, 8, 8, 136}, {128, 3, 3, 136}},
       conv({.padding = 1}),
       kNoDifferences},
      {"conv_many_weights_and_images",
       {{131, 2, 2, 128}, {136, 3, 3, 128}},
       conv({.padding = 1}),
       kNoDifferences},
      {"conv_small_tiles", {{3, 2, 5, 32}, {40, 3, 3, 32}}, conv({.padding = 1}), kNoDifferences},
      {"conv_strided_many_pixels",
       {{5, 23, 22, 8}, {6, 3, 3, 8}},
       conv({.stride = 2, .padding = 1}),
       kNoDifferences},
      {"conv_pointwise_many_pixels", {{5, 11, 11, 40}, {5, 1, 1, 40}}, conv({}), kNoDifferences},
      {"conv_strided", {{2, 6, 5, 8}, {4, 3, 3, 8}}, conv({.stride = 2, .padding = 1})},
      {"conv_pointwise", {{2, 4, 4, 8}, {8, 1, 1, 8}}, conv({.stride = 2})},
      {"conv_grouped", {{1, 4, 4, 6}, {4, 3, 2, 3}}, conv({.groups = 2})},
      {"conv_depthwise",
       {{2, 5, 5, 8}, {8, 5, 5, 1}},
       conv({.stride = 2, .padding = 2, .groups = 8})},
      {"conv_depthwise_many_images",
       {{70, 9, 7, 24}, {24, 3, 3, 1}},
       conv({.padding = 1, .groups = 24}),
       kNoDifferences},
      {"conv_depthwise_halving",
       {{3, 8, 12, 72}, {72, 3, 3, 1}},
       conv({.stride = 2, .padding = 1, .groups = 72}),
       kNoDifferences},
      {"conv_depthwise_every_block_size",
       {{2, 3, 4, 123}, {123, 3, 3, 1}},
       conv({.padding = 1, .groups = 123}),
       kNoDifferences},
      {"conv_depthwise_tiny_image",
       {{3, 2, 2, 4}, {4, 5, 5, 1}},
       conv({.padding = 2, .groups = 4})},
      {"conv_depthwise_uneven", {{2, 7, 6, 3}, {3, 2, 3, 1}}, conv({.stride = 2, .groups = 3})},
      {"conv_second_order",
       {{1, 3, 3, 8}, {8, 2, 2, 8}},
       [](In x) {
         const Tensors g = gradients(sum(square(conv2d(x[0], x[1]))), x);
         return sum(square(g[0])) + sum(square(g[1]));
       }},
      {"max_pool", {{2, 4, 6, 8}}, [](In x) { return max_pool(x[0]); }},
      {"max_pool_of_a_formula",
       {{2, 4, 6, 8}, {8}, {}, {6, 1}},
       [](In x) { return max_pool(swish(x[0] * x[1] + x[2])) + max_pool(x[0] * x[3]); }},
      {"slices_of_a_formula",
       {{6, 8}, {8}},
       [](In x) {
         const Tensor y = exp(x[0]) * x[1];
         return slice(rows_from(y, 5), 1, 2, 6) * slice(first_rows(y, 1), 1, 0, 4) +
                sum(rows_from(y, 5));
       }},
      {"max_pool_odd", {{1, 5, 7, 3}}, [](In x) { return max_pool(x[0]); }},
      {"max_pool_overlapping", {{1, 6, 5, 2}}, [](In x) { return max_pool(x[0], {3, 2, 1}); }},
      {"average_pool",
       {{2, 4, 4, 3}},
       [](In x) { return average_pool(x[0]) + average_pool(x[0], {3, 2, 1}); }},
      {"batch_norm",
       {{3, 2, 2, 8}, {8}, {8}},
       [](In x) { return relu(batch_norm(x[0], x[1], x[2], 1e-5).y + x[0]); }},
      {"batch_norm_tall",
       {{16, 12, 12, 64}, {64}, {64}},
       [](In x) { return swish(batch_norm(x[0], x[1], x[2], 1e-5).y); },
       kNoDifferences},
      {"wide_bf16_passes",
       {{8, 16, 16, 8}, {24, 1, 1, 8}, {24}},
       [](In x) { return average_pool(swish(batch_norm(conv2d(x[0], x[1]), x[2], x[2], 1e-5).y)); },
       kNoDifferences},
      {"residual_block",
       {{2, 4, 4, 8}, {8, 3, 3, 8}, {8}},
       [](In x) {
         const auto layer = [&](const Tensor& in) {
           return batch_norm(conv2d(in, x[1], {.padding = 1}), x[2], x[2], 1e-5).y;
         };
         return mean(swish(layer(swish(layer(x[0]))) + x[0]), {1, 2});
       }},
  };
}

}  // namespace

const std::vector<OpCase>& op_cases() {
  static const std::vector<OpCase> all = [] {
    std::vector<OpCase> cases;
    for (const auto& part : {elementwise_cases(), arrangement_cases(), reduction_cases(),
                             sequential_cases(), network_cases()})
      cases.insert(cases.end(), part.begin(), part.end());
    return cases;
  }();
  return all;
}

Tensors OpCase::make_inputs() const {
  HostRandom random(1, name);
  Tensors made;
  for (const Shape& shape : inputs) {
    std::vector<float> values(element_count(shape));
    for (float& value : values) value = static_cast<float>(random.normal());
    made.emplace_back(shape, values);
  }
  return made;
}

Tensor OpCase::loss(const Tensors& in) const {
  const Tensor result = compute(in);
  return sum(result * Random(2, "weights").uniform(result.shape(), -1, 2));
}

Tensors OpCase::outputs(const Tensors& in) const {
  Tensors all = gradients(loss(in), in);
  all.insert(all.begin(), compute(in));
  return all;
}

bool OpCase::convolves() const {
  const Tensor result = compute(make_inputs());
  return std::ranges::any_of(nodes_under({result.node()}), [](const Node* node) {
    return std::holds_alternative<op::Convolution>(node->operation);
  });
}

void expect_exact_values(const std::vector<OpCase>& cases, StepOptions options) {
  Tensors outputs;
  std::vector<std::string> names;
  for (const OpCase& op : cases) {
    const Tensors own = op.outputs(op.make_inputs());
    outputs.insert(outputs.end(), own.begin(), own.end());
    for (size_t i = 0; i < own.size(); ++i)
      names.push_back(op.name + ", output " + std::to_string(i));
  }
  // A float has 24 bits and a bf16 8. Both limits leave room for a few dozen roundings.
  const double limit = options.precision == Precision::fp32 ? 1e-5 : 3e-2;
  const Tensors found = evaluate(outputs, options);
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_LT(relative_error(found[i], exact_values(outputs[i])), limit) << names[i];
}

void expect_selections_as_by_sorting() {
  constexpr int kWidth = 60001;
  HostRandom random(0, "selections");
  const auto noise = [&] { return static_cast<float>(random.normal()); };
  const std::vector<std::function<float(int)>> kinds{
      [&](int) { return noise(); }, [&](int) { return std::round(noise()); },  // ties
      [](int i) { return static_cast<float>(kWidth - i); },
      // The small ones all fall into a few piles, so too many are below the bound.
      [&](int i) { return noise() - (i % 256 < 40 ? 20.0F : 0.0F); }};
  std::vector<float> values;
  for (const auto& kind : kinds)
    for (int i = 0; i < kWidth; ++i) values.push_back(kind(i));
  const Tensor rows({std::ssize(kinds), kWidth}, values);
  for (auto row = values.begin(); row != values.end(); row += kWidth) std::sort(row, row + kWidth);

  const std::vector<int> places{1, 50, 1024, 1025, kWidth};
  Tensors selections;
  for (const int k : places) selections.push_back(kth_smallest(rows, k));
  selections = evaluate(selections);
  for (size_t i = 0; i < places.size(); ++i)
    for (size_t row = 0; row < kinds.size(); ++row)
      EXPECT_EQ(selections[i].values()[row], values[row * kWidth + places[i] - 1])
          << "number " << places[i] << " of row " << row;
}

}  // namespace unseen::testing

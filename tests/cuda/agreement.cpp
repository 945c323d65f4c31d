#include "tests/cuda/agreement.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "cuda/depthwise.h"
#include "tests/core/op_cases.h"
#include "tests/support/small_run.h"

namespace unseen::testing {

void expect_all_op_cases(Precision precision) {
  std::vector<OpCase> cases = op_cases();
  // Without a convolution, a case's plan is the same in both precisions.
  if (precision == Precision::bf16)
    std::erase_if(cases, [](const OpCase& op) { return !op.convolves(); });
  expect_exact_values(cases, {.precision = precision});
}

void expect_every_depthwise_engine(Precision precision) {
  std::vector<OpCase> cases = op_cases();
  std::erase_if(cases, [](const OpCase& op) { return !op.name.starts_with("conv_depthwise"); });
  const DType type = precision == Precision::bf16 ? DType::bf16 : DType::f32;
  std::vector<NodePtr> outputs;
  for (const OpCase& op : cases)
    for (const Tensor& output : op.outputs(op.make_inputs())) outputs.push_back(output.node());

  std::vector<Facts> turns;
  for (const Node* node : nodes_under(outputs)) {
    const auto* conv = std::get_if<op::Convolution>(&node->operation);
    if (conv == nullptr) continue;
    const std::vector<cuda::OwnEngine> engines = cuda::depthwise_engines(*conv, type);
    turns.resize(std::max(turns.size(), engines.size()));
    for (size_t i = 0; i < engines.size(); ++i)
      turns[i][cuda::engine_key(*conv, type)] = engines[i].name;
  }
  ASSERT_GT(turns.size(), 1U);
  for (const Facts& pinned : turns) {
    current_device()->pin(pinned);
    expect_exact_values(cases, {.precision = precision});
    EXPECT_TRUE(std::ranges::includes(current_device()->choices(), pinned));
  }
}

void expect_training_as_on_the_cpu(const std::shared_ptr<Device>& device, const std::string& loss,
                                   const std::string& model, int steps,
                                   const Options::Given& settings) {
  const auto changes_on = [&](const std::shared_ptr<Device>& where) {
    const UseDevice use(where);
    return SmallRun(loss, model, settings).changes_over(steps);
  };
  const auto expected = changes_on(open_device("cpu")), found = changes_on(device);
  // A change is a small difference of two rounded weights, so it has fewer digits than they do.
  EXPECT_LT(relative_error(found.first, expected.first), 1e-3) << loss << ' ' << model;
  EXPECT_LT(relative_error(found.second, expected.second), 1e-4) << loss << ' ' << model;
}

}  // namespace unseen::testing

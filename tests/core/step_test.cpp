#include "core/step.h"

#include <sstream>

#include "autograd/gradients.h"
#include "core/ops.h"
#include "core/plan/plan.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

using ::testing::ElementsAre;

TEST(Step, ReplaysItsAssignments) {
  const Variable w = Variable::holding(Tensor({2}, {4, -8}));
  const Step descend([&] { w.assign(w - 0.25 * gradient(sum(square(w)), w)); });
  descend();
  descend();
  EXPECT_THAT(w.value().values(), ElementsAre(1, -2));
  EXPECT_EQ(descend.plan().tasks.size(), 1);
}

TEST(Step, ATensorKeepsTheValueFromBeforeAnAssignment) {
  const Variable a = Variable::holding(Tensor({2}, {1, 2}));
  const Variable b = Variable::holding(Tensor({2}, {3, 4})), seen = Variable::zeros({2});
  Step([&] {
    const Tensor old = a;
    a.assign(b);
    b.assign(old);
    seen.assign(10 * a + old);
  })();
  EXPECT_THAT(a.value().values(), ElementsAre(3, 4));
  EXPECT_THAT(b.value().values(), ElementsAre(1, 2));
  EXPECT_THAT(seen.value().values(), ElementsAre(31, 42));
}

TEST(Step, AVariableCanBeRearrangedIntoItself) {
  const Variable square_matrix =
      Variable::holding(reshape(to_real(arange(int64_t{300} * 300)), {300, 300}));
  const std::vector<float> expected = transpose(square_matrix).values();
  square_matrix.assign(transpose(square_matrix));
  EXPECT_EQ(square_matrix.value().values(), expected);
}

TEST(Step, AStaleTensorIsRefused) {
  const Variable v = Variable::zeros({2});
  const Tensor old = v;
  v.assign(1);
  EXPECT_THAT(error_of([&] { old.values(); }), HasSubstr("a Variable that has changed since"));
}

TEST(Step, ReadingAValueWhileRecordingIsRefused) {
  const Variable v = Variable::zeros({});
  EXPECT_THAT(error_of([&] { Step([&] { v.value().item(); }); }), HasSubstr("use print("));
}

TEST(Step, PrintsOnEveryRun) {
  const Variable counter = Variable::zeros({2}, DType::i32);
  const Step count([&] {
    counter.assign(counter + arange(2));
    print("counter", counter);
  });
  ::testing::internal::CaptureStderr();
  count();
  count();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "counter: i32[2] [0, 1]\ncounter: i32[2] [0, 2]\n");
}

TEST(Step, BatchNormWithItsActivationIsTwoPassesEachWay) {
  const Variable x = Variable::zeros({8, 4, 4, 16}), g = Variable::zeros(x.shape());
  const Variable gamma = Variable::zeros({16}), beta = Variable::zeros({16});
  const Variable y = Variable::zeros(x.shape()), dx = Variable::zeros(x.shape());
  const Step step([&] {
    const Tensor out = relu(batch_norm(x, gamma, beta, 1e-5).y);
    y.assign(out);
    const Tensors slopes = gradients(sum(out * g), {x, gamma, beta});
    dx.assign(slopes[0]);
    gamma.assign(gamma - slopes[1]);
    beta.assign(beta - slopes[2]);
  });
  int passes = 0;
  for (const Task& task : step.plan().tasks)
    passes += std::get<Kernel>(task.work).body.count == x.value().count() ? 1 : 0;
  EXPECT_LE(passes, 4);
}

TEST(Step, PoolingNeedsNoStoredCopyOfItsInput) {
  const Variable x = Variable::zeros({4, 16, 16, 8}), scale = Variable::zeros({8});
  const Variable y = Variable::zeros({4, 8, 8, 8});
  const Step step([&] { y.assign(max_pool(relu(scale * x + 1))); });
  EXPECT_EQ(step.plan().tasks.size(), 1U);
  EXPECT_EQ(step.plan().arena_bytes, 0U);
}

TEST(Step, OutOfMemorySaysHowMuchWasNeeded) {
  EXPECT_THAT(error_of([] { current_device()->allocate(size_t{1} << 50); }),
              HasSubstr("1125899907 MB more were needed"));
}

}  // namespace
}  // namespace unseen::testing

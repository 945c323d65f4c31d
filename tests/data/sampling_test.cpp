#include <set>

#include "data/augment.h"
#include "tests/support/small_run.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

TEST(Sampling, APoolIsUsedUpBeforeItRepeats) {
  const std::vector<int32_t> order = cycling_order(5, 0, 15, 0);
  for (const int64_t round : {0, 5, 10})
    EXPECT_EQ(std::set(order.begin() + round, order.begin() + round + 5).size(), 5);
  EXPECT_EQ(cycling_order(5, 7, 8, 0), std::vector(order.begin() + 7, order.end()));
}

// Every pixel of the image differs, so a result shows which shift and flip made it.
TEST(Sampling, CropAndFlipMakesEveryShiftedCopyAndNothingElse) {
  constexpr int kSize = 16, kPadding = 2, kRows = 600, kPixels = kSize * kSize * 3;
  const Tensor image = evaluate(reshape(arange(kPixels) + 1, {1, kSize, kSize, 3}));
  const Tensor places = Tensor::full({kRows}, 0, DType::i32);
  Random random(0, "test");
  const std::vector<int32_t> found =
      (Registry<Augmentation>::find("crop-flip").apply({image, places, places}, random) * 255 + 0.5)
          .integer_values();

  std::set<std::vector<int32_t>> made, allowed;
  for (auto row = found.begin(); row != found.end(); row += kPixels)
    made.emplace(row, row + kPixels);
  for (int choice = 0; choice < 2 * 5 * 5; ++choice) {
    std::vector<int32_t> copy(kPixels);
    for (int i = 0; i < kPixels; ++i) {
      const int column = i / 3 % kSize, y = i / 3 / kSize + choice % 5 - kPadding;
      const int x = (choice >= 25 ? kSize - 1 - column : column) + choice / 5 % 5 - kPadding;
      copy[i] = y < 0 || y >= kSize || x < 0 || x >= kSize ? 0 : (y * kSize + x) * 3 + i % 3 + 1;
    }
    allowed.insert(copy);
  }
  EXPECT_TRUE(made == allowed);
}

}  // namespace
}  // namespace unseen::testing

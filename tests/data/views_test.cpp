#include "data/views.h"

#include <algorithm>
#include <map>

#include "base/registry.h"
#include "core/ops.h"
#include "core/step.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

// The second of two images, for each row.
Draw patterned_images(int64_t rows) {
  const Tensor i = arange(4 * 4 * 3);
  const Variable images = Variable::zeros({2, 4, 4, 3}, DType::u8);
  const std::vector<int32_t> pattern = ((i * i * 37 + i * 91) % 256).integer_values();
  std::vector<uint8_t> bytes(pattern.size());
  bytes.insert(bytes.end(), pattern.begin(), pattern.end());
  images.upload(bytes);
  return {images, Tensor::full({rows}, 1, DType::i32)};
}

struct View {
  double top, left, height, width;
  bool is_mirrored;
  std::string order;
  bool is_grey;
  std::vector<float> levels;
};

// The levels are what peers/view_values.py prints.
TEST(Views, MatchTorchvision) {
  const std::vector<View> views{
      {1, 0, 3, 2, true, "", false, {218.0, 176.0, 208.0, 168.5, 135.0, 175.5, 69.5,  53.0,
                                     110.5, 20.0,  12.0,  78.0,  235.5, 108.5, 215.5, 209.8,
                                     91.3,  206.7, 158.2, 56.8,  189.2, 132.5, 39.5,  180.5,
                                     220.5, 87.5,  188.5, 199.3, 74.8,  184.2, 156.8, 49.3,
                                     175.8, 135.5, 36.5,  171.5, 178.0, 120.0, 136.0, 140.5,
                                     91.0,  115.5, 65.5,  33.0,  74.5,  28.0,  4.0,   54.0}},
      {0, 0, 4, 4, false, "h", false, {0.0,   128.0, 12.6,  133.1, 188.0, 94.0,  144.6, 146.0,
                                       24.0,  232.0, 2.0,   212.4, 12.0,  35.7,  78.0,  207.8,
                                       176.0, 218.0, 58.0,  238.0, 149.6, 52.0,  198.0, 91.9,
                                       110.7, 56.0,  242.0, 186.6, 68.0,  246.0, 234.0, 211.8,
                                       96.0,  32.0,  87.1,  126.0, 4.0,   4.0,   54.0,  178.0,
                                       120.0, 163.8, 226.0, 116.0, 150.8, 74.1,  46.0,  250.0}},
      {0, 1, 4, 3, false, "bcsh", false, {174.2, 241.6, 126.1, 190.7, 215.7, 81.4,  197.1, 89.6,
                                          93.6,  246.1, 35.9,  255.0, 226.2, 217.9, 233.8, 150.5,
                                          237.6, 195.8, 79.3,  242.9, 164.4, 75.9,  244.1, 130.3,
                                          180.4, 103.2, 251.7, 236.0, 187.6, 179.0, 204.5, 210.6,
                                          143.4, 78.6,  146.4, 194.1, 232.3, 161.1, 214.9, 243.7,
                                          163.4, 195.5, 223.0, 139.0, 247.0, 152.7, 81.3,  255.0}},
      {0, 1, 4, 3, true, "hsbc", false, {229.8, 51.3,  229.8, 201.6, 94.1,  98.1,  184.4, 209.4,
                                         75.2,  169.2, 229.8, 121.1, 74.8,  229.8, 123.9, 73.8,
                                         229.8, 162.5, 142.7, 229.8, 224.6, 229.8, 213.5, 229.8,
                                         69.3,  137.0, 184.8, 200.4, 206.5, 139.3, 229.8, 180.0,
                                         184.5, 229.8, 99.7,  229.8, 120.3, 85.8,  229.8, 229.8,
                                         135.4, 229.8, 229.8, 159.7, 203.0, 229.6, 158.3, 212.2}},
      {2, 1, 2, 3, false, "chbs", true, {163.6, 163.6, 163.6, 204.3, 204.3, 204.3, 199.0, 199.0,
                                         199.0, 124.2, 124.2, 124.2, 171.5, 171.5, 171.5, 201.8,
                                         201.8, 201.8, 182.7, 182.7, 182.7, 123.2, 123.2, 123.2,
                                         187.5, 187.5, 187.5, 196.9, 196.9, 196.9, 190.5, 190.5,
                                         190.5, 111.5, 111.5, 111.5, 187.7, 187.7, 187.7, 194.5,
                                         194.5, 194.5, 185.2, 185.2, 185.2, 118.1, 118.1, 118.1}},
  };
  for (const View& view : views) {
    const auto each = [](double value) { return Tensor::full({1, 1, 1}, value); };
    const auto change = [&](char letter, double amount) {
      return Jitter::Change{each(amount), each(static_cast<int>(view.order.find(letter)))};
    };
    const Tensor made = make_views(patterned_images(1),
                                   {each(view.top), each(view.left), each(view.height),
                                    each(view.width), each(view.is_mirrored)},
                                   {change('b', 1.35), change('c', 0.7), change('s', 1.3),
                                    change('h', -0.08), each(view.is_grey)});
    // The levels are rounded to 0.1, and torchvision's grey has 0.2989 for 0.299.
    EXPECT_THAT((255 * made).values(),
                ::testing::Pointwise(::testing::FloatNear(0.08), view.levels))
        << view.order;
  }
}

constexpr int64_t kMany = 30000;

TEST(Views, CropsFitAndAreSpreadAsTorchvisions) {
  Random random(0, "crops");
  const Crop crop = Crop::draw(kMany, 32, 0.2, random);
  const auto least = [](const Tensor& x) { return min(x, {0}).item(); };
  EXPECT_EQ(least(minimum(crop.top, crop.left)), 0);
  EXPECT_EQ(least(32 - maximum(crop.top + crop.height, crop.left + crop.width)), 0);
  EXPECT_NEAR(mean(crop.top + crop.height / 2).item(), 16, 0.1);
  EXPECT_NEAR(mean(crop.is_mirrored).item(), 0.5, 0.012);
  // Of 50,000 draws by torchvision's RandomResizedCrop.
  EXPECT_NEAR(mean(crop.height * crop.width).item() / 1024, 0.551, 0.005);
  EXPECT_NEAR(mean(abs(log(crop.height / crop.width))).item(), 0.1355, 0.003);
}

TEST(Views, JitterTakesEveryOrderEquallyOften) {
  Random random(0, "jitter");
  const Jitter jitter = Jitter::draw(kMany, random);
  Tensor order = 0;
  for (const Jitter::Change& change :
       {jitter.brightness, jitter.contrast, jitter.saturation, jitter.hue})
    order = 10 * order + change.turn + 1;
  std::map<int32_t, double> shares;
  for (const int32_t digits : order.integer_values()) shares[digits] += 1.0 / kMany;

  EXPECT_EQ(shares.size(), 25);
  EXPECT_NEAR(shares[0], 0.2, 0.01);
  std::string digits = "1234";
  do EXPECT_NEAR(shares[std::stoi(digits)], 0.8 / 24, 0.004) << digits;
  while (std::ranges::next_permutation(digits).found);
  EXPECT_NEAR(mean(jitter.is_grey).item(), 0.2, 0.01);
  EXPECT_NEAR(max(jitter.contrast.amount, {0}).item(), 1.4, 1e-3);
  EXPECT_NEAR(min(jitter.hue.amount, {0}).item(), -0.1, 1e-3);
}

TEST(Views, OfOneImageDifferAndStayInRange) {
  Random random(0, "views");
  const Tensor views =
      evaluate(Registry<Augmentation>::find("crop-colour").apply(patterned_images(64), random));
  EXPECT_EQ(mean((views >= 0) * (views <= 1 + 1e-6)).item(), 1);
  EXPECT_GT(mean(abs(first_rows(views, 32) - rows_from(views, 32))).item(), 0.05);
}

}  // namespace
}  // namespace unseen::testing

// ODIN (Liang et al., 2018): max softmax(z(x′) / T), where x′ = x + ε sign(∇ₓ log softmax(z / T)_y)
// is the image moved a little towards its predicted class. ε is in units of the pixels' range.
#include "autograd/gradients.h"
#include "core/ops.h"
#include "detect/detector.h"

namespace unseen {
namespace {

struct Odin : Detector {
  double temperature, epsilon;
  Reference* known = nullptr;

  explicit Odin(Options& options)
      : temperature(options.number("odin-temperature", 1000, "divides the logits", kPositive)),
        epsilon(options.number("odin-epsilon", 0.0014, "the step on each pixel", kZeroToOne)) {}

  void fit(Reference& reference) override { known = &reference; }

  Rerun logits_of_moved_images() const {
    return {fmt::format("odin {} {}", temperature, epsilon),
            [t = temperature, step = epsilon](const Classifier& network, const Tensor& x) {
              const Tensor z = network(x);
              const Tensor slope = gradient(sum(pick(log_softmax(z / t), argmax(z))), x);
              return network(x + where(slope > 0, step, -step));  // as OpenOOD breaks a tie
            }};
  }

  std::optional<Rerun> own_pass() const override { return logits_of_moved_images(); }

  // At a high temperature all probabilities crowd around 1 / C, so the softmax is taken in double.
  Scores score(const Features& set) const override {
    const Matrix z = to_double(known->rerun(logits_of_moved_images(), set.images));
    return for_each_row(z, [&](int64_t i) { return largest(softmax(z.row(i), temperature)); });
  }
};

const RegisterDetector<Odin> registered{
    "odin",
    {"the largest probability at a high temperature, after a step on the image",
     {.images = true},
     {{"odin-temperature", {"1", "10", "100", "1000"}}, {"odin-epsilon", {"0.0014", "0.0028"}}}}};

}  // namespace
}  // namespace unseen

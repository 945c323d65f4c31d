// KL matching (Hendrycks et al., 2022): −min_c KL(p ‖ q_c), where q_c is the mean p of the
// validation images that are predicted as c. A class that is never predicted has no template.
#include <cmath>
#include <limits>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct KlMatching : Detector {
  Matrix log_templates;

  void fit(Reference& known) override {
    const Matrix z = to_double(known.validation().logits);
    std::map<int64_t, Matrix> by_prediction;
    for (int64_t i = 0; i < z.rows; ++i)
      by_prediction[place_of_largest(z.row(i))].append(softmax(z.row(i)));
    log_templates = {};
    for (const auto& [c, p] : by_prediction) log_templates.append(column_means(p));
    for (double& q : log_templates.values) q = std::log(q + std::numeric_limits<double>::min());
  }

  // −KL(p ‖ q) = p·log q − p·log p
  Scores score(const Features& set) const override {
    return score_blocks(set, [&](const Matrix&, const Matrix& z) {
      Matrix p;
      for (int64_t i = 0; i < z.rows; ++i) p.append(softmax(z.row(i)));
      const Matrix matches = row_products(p, log_templates);
      return for_each_row(z, [&](int64_t i) {
        return largest(matches.row(i)) - dot(p.row(i), log_softmax(z.row(i)));
      });
    });
  }
};

const RegisterDetector<KlMatching> registered{
    "klm", {"KL divergence from the nearest class's typical prediction", {.validation = true}}};

}  // namespace
}  // namespace unseen

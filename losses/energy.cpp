// Energy-bounded learning (Liu et al., 2020): fine-tuning from the baseline.
//
// The energy E = −log Σ_k exp z_k is pushed below one margin for labelled images, and above another
// for outliers:
//
//   L = cross-entropy + λ (mean_ID relu(E − m_in)² + mean_outliers relu(m_out − E)²)
#include "losses/loss.h"
#include "losses/parts/by_class_count.h"

namespace unseen {
namespace {

struct EnergyBounded : Loss {
  double lambda;
  ByClassCount m_in, m_out;

  explicit EnergyBounded(Options& options)
      : lambda(options.number("energy-weight", 0.1, "of the two margins' loss", kNotNegative)),
        m_in(options, "energy-in", {-23, -27}, "margin for labelled images"),
        m_out(options, "energy-out", {-5}, "margin for outliers") {}

  void adjust(Recipe& recipe) const override {
    recipe.follow_openood();
    recipe.fine_tune(0.001);
    recipe.epochs = 10;
    recipe.uses_outliers = true;
    recipe.outliers_per_labelled = 2;
    recipe.score = "energy";
    recipe.readings.emplace_back("fine-tuning");
  }

  double weight() const override { return lambda; }
  Tensor term(const Pass& pass) const override {
    const int64_t K = pass.logits().size(1);
    const Tensor E = -logsumexp(pass.logits());
    return mean(square(relu(pass.batch.labelled(E) - m_in(K)))) +
           mean(square(relu(m_out(K) - pass.batch.outliers(E))));
  }
};

const RegisterLoss<EnergyBounded> registered{
    "energy", "fine-tuning towards low energy for ID and high for outliers"};

}  // namespace
}  // namespace unseen

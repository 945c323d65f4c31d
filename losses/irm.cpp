// Invariant Risk Minimisation (Arjovsky et al., 2019).
//
// The penalty is the square of the mean slope q in an environment (see parts/invariance.h).
// Squaring a batch's mean would add its variance. The product of the means of two independent
// halves does not:
//
//   penalty = mean over environments of (mean q on even rows) (mean q on odd rows)
//
// So it can be negative.
#include "losses/parts/invariance.h"

namespace unseen {
namespace {

struct InvariantRisk : InvarianceLoss {
  explicit InvariantRisk(Options& options) : InvarianceLoss(options, "irm") {}

  void adjust(Recipe& recipe) const override { recipe.readings.emplace_back("irm-environments"); }

  Tensor penalty(const Tensor& q, const Tensor& member) const override {
    const Tensor is_odd = coordinate(member.shape(), 0) % 2;
    const Tensor squares =
        mean_in_each(q, member * (1 - is_odd)) * mean_in_each(q, member * is_odd);
    return sum(squares) / sum(is_present(member));
  }
};

const RegisterLoss<InvariantRisk> registered{"irm", "Invariant Risk Minimisation"};

}  // namespace
}  // namespace unseen

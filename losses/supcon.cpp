// Supervised contrastive learning (Khosla et al., 2020). The poster's KNN+ and SSD+ are two scores
// on this one network.
//
// Row i should pick out its partners, the other rows of its class, from all the other rows. With
// s_ij = u_i·u_j / τ, and t_ij = 1 / (the number of i's partners) for a partner and 0 otherwise:
//
//   L = (1/N) Σ_i [ log Σ_{j≠i} exp s_ij − Σ_j t_ij s_ij ]
//
// Partners have equally many partners, so t is symmetric. With Crowding's b:
//
//   ∂L/∂u_i = Σ_j (b_ij − 2 t_ij) u_j / (N τ)
#include "losses/parts/contrastive.h"

namespace unseen {
namespace {

struct SupervisedContrastive : ContrastiveLoss {
  using ContrastiveLoss::ContrastiveLoss;

  // Every row has a partner, because the recipe takes two views.
  Tensor term(const Pass& pass) const override {
    const Tensor u = embed(features(pass));
    const int64_t N = u.size(0);
    const Tensor s = matmul(u, transpose(u)) / tau;
    const auto [log_sum, b] = Crowding(s);
    const Tensor is_partner = (unsqueeze(pass.labels(), 1) == pass.labels()) - eye(N);
    const Tensor t = is_partner / row_sum(is_partner);

    const Tensor slope = matmul(b - 2 * t, u) / (N * tau);
    return kContrastiveScale * with_gradient(mean(log_sum - row_sum(t * s)), u, slope);
  }
};

const RegisterLoss<SupervisedContrastive> registered{
    "supcon", "supervised contrastive learning, for KNN+ and SSD+"};

}  // namespace
}  // namespace unseen

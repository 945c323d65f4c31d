// What the contrastive rows of the OER poster share. The poster gives no recipe, but its row
// "cls + vmf" repeats CIDER's figures, so this is the recipe of CIDER's program.
#pragma once

#include "losses/loss.h"

namespace unseen {

// CIDER's and NPOS's programs multiply their classification and SupCon terms by 0.1 / 0.07.
inline constexpr double kContrastiveScale = 0.1 / 0.07;

// Linear, ReLU, linear.
struct Perceptron {
  Linear first, second;

  Perceptron(const Scope& scope, int64_t in, int64_t hidden, int64_t out)
      : first(scope / 0, in, hidden), second(scope / 2, hidden, out) {}
  Tensor operator()(const Tensor& x) const { return second(relu(first(x))); }
};

// How closely the other rows press on each row, from similarities s with s_ij = s_ji.
//
// Let ℓ_i = log Σ_{j≠i} exp s_ij. Then ∂ℓ_i/∂s_ij = exp(s_ij − ℓ_i) = a_ij: the softmax of row i
// without its diagonal. A pair stands in two rows, so ∂(Σ ℓ)/∂(the pair's s) = a_ij + a_ji = b_ij.
struct Crowding {
  Tensor log_sum;  // ℓ, [rows, 1]
  Tensor pairs;    // b, [rows, rows]

  explicit Crowding(const Tensor& s);
};

// A loss on u = unit(projection(h)), without cross-entropy. The last layer takes no part: when
// training ends, it is fitted to the frozen features so that accuracy can be measured.
class ContrastiveLoss : public Loss {
 public:
  explicit ContrastiveLoss(Options& options);

  void adjust(Recipe& recipe) const override;
  void build(const Scope& scope, const Session& session) override;
  Descent descend(const Batch& batch, const Context& context) const override;
  Tensor operator()(const Pass& pass) const override { return term(pass); }
  void finish(const Session& session) override;
  Options::Given score_settings(const Problem& problem) const override;

 protected:
  Tensor embed(const Tensor& feature) const { return unit((*projection_)(feature)); }
  // Of the labelled rows.
  static Tensor features(const Pass& pass) { return pass.batch.labelled(pass.outputs.feature); }

  double tau;
  int64_t embedding_width;

 private:
  double probe_share_;
  std::optional<Perceptron> projection_;
};

}  // namespace unseen

// One unit vector μ_k for each class, as in CIDER. They are state, not parameters: they start as
// the classes' mean directions under the untrained network, and then follow the embeddings.
#pragma once

#include "losses/parts/contrastive.h"

namespace unseen {

class PrototypeLoss : public ContrastiveLoss {
 public:
  PrototypeLoss(Options& options, double usual_vmf_weight);

  void build(const Scope& scope, const Session& session) override;
  void begin(const Session& session) override;

 protected:
  // Moves the prototypes by this batch, and gives the weighted sum of L_cls and L_vmf.
  Tensor prototype_terms(const Pass& pass) const;

  double cls_weight, vmf_weight;  // a term of weight 0 is not computed

 private:
  double vmf_tau_, momentum_;
  Variable prototypes_;
};

}  // namespace unseen

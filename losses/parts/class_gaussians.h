// One Gaussian for each class's queue, all with the same covariance.
#pragma once

#include "losses/parts/class_queues.h"

namespace unseen {

class ClassGaussians {
 public:
  // `draws` is how many points `least_likely` is the least likely of.
  ClassGaussians(const Scope& scope, int64_t classes, int64_t width, int64_t draws);

  // From every entry.
  void fit(const ClassQueues& queues) const;
  // From the entries that the last push changed, which is far less work.
  void follow(const ClassQueues& queues, const ClassQueues::Exchange& exchange, const Tensor& rows,
              const Tensor& labels) const;

  Tensor means() const { return means_; }
  // Within classes, plus 1e-4 I.
  Tensor covariance(const ClassQueues& queues) const;
  // One point for each class, as [classes, width].
  Tensor least_likely(const ClassQueues& queues, Random random) const;

 private:
  Variable means_, scatter_;
  Tensor radius_chances_;
};

}  // namespace unseen

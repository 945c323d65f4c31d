// The latest features of each class, from which VOS and NPOS make their outliers.
#pragma once

#include "losses/loss.h"

namespace unseen {

class ClassQueues {
 public:
  // The shape is [classes, length, width].
  ClassQueues(const Scope& scope, const Shape& shape);

  // What a push did with each row of its batch. Where the weight is 0, nothing.
  struct Exchange {
    Tensor is_added, is_dropped;  // [rows, 1]
    Tensor dropped;               // [rows, width]: the entry whose place the row took
  };
  // Adds the rows in order, each over the oldest entry of its class. No gradient passes.
  Exchange push(const Tensor& rows, const Tensor& labels) const;

  Tensor entries() const { return entries_; }  // [classes, length, width]; unused places are zero
  Tensor counts() const { return unsqueeze(counts_, 1); }  // [classes, 1]

 private:
  Variable entries_, counts_, next_;
};

// How long the queues are, and when outliers are first made from them: --queue and --start.
class Synthesis {
 public:
  explicit Synthesis(Options& options);
  void build(const Scope& scope, const Session& session);

  const ClassQueues& queues() const { return *queues_; }
  // Steps of earlier epochs are recorded without outliers, and cost nothing for them.
  int64_t first_epoch() const { return first_epoch_; }
  // [classes, 1]: 1 for each class whose queue is full, from the start on.
  Tensor gives_outliers(const Context& context) const;

 private:
  int64_t length_;
  double start_;
  int64_t first_epoch_ = 0;
  std::optional<ClassQueues> queues_;
};

// The mean over a batch's rows and those outliers whose weight is 1, or 0 if there are none yet.
Tensor mean_with_outliers(const Tensor& of_rows, const Tensor& of_outliers, const Tensor& weights);

}  // namespace unseen

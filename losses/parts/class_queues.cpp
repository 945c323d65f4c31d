#include "losses/parts/class_queues.h"

#include <algorithm>

namespace unseen {
namespace {

double class_rows_per_epoch(const Session& session) {
  const Recipe& recipe = session.recipe;
  const int64_t images =
      std::min(session.training_set.count, session.steps_per_epoch * recipe.batch);
  return static_cast<double>(images * recipe.views) / session.network.problem().class_count();
}

}  // namespace

ClassQueues::ClassQueues(const Scope& scope, const Shape& shape)
    : entries_(scope.state("entries", shape)),
      counts_(scope.state("counts", {shape[0]}, DType::i32)),
      next_(scope.state("next", {shape[0]}, DType::i32)) {}

ClassQueues::Exchange ClassQueues::push(const Tensor& rows, const Tensor& labels) const {
  const int64_t classes = entries_.size(0), length = entries_.size(1);
  const Tensor row = arange(rows.size(0));
  const Tensor is_of_class = one_hot(labels, classes);
  const Tensor arrivals = to_int(sum(is_of_class, {0}));
  const Tensor earlier =
      to_int(sum((unsqueeze(labels, 1) == labels) * (row < unsqueeze(row, 1)), {1}));
  const Tensor place = (gather(next_, {labels}) + earlier) % length;
  // Where a class has more rows than places, the last ones stay.
  const Tensor is_added = unsqueeze(earlier + length >= gather(arrivals, {labels}), 1);
  Exchange exchange{is_added, is_added * unsqueeze(place < gather(counts_, {labels}), 1),
                    take_rows(reshape(entries_, {classes * length, -1}), labels * length + place)};

  // At most one row goes to each place, so this product is that row's number plus 1, or else 0.
  const Tensor taker = to_int(
      matmul(transpose(is_of_class), one_hot(place, length) * (is_added * unsqueeze(row + 1, 1))));
  entries_.assign(where(unsqueeze(taker, 2), take_rows(rows, taker - 1), entries_));
  counts_.assign(minimum(counts_ + arrivals, length));
  next_.assign((next_ + arrivals) % length);
  return exchange;
}

Synthesis::Synthesis(Options& options)
    : length_(options.integer("queue", 0,
                              "features kept of each class; 0 for 1000, or fewer in a small run",
                              {0, 1e5})),
      start_(options.number("start", 0.4, "share of the run after which outliers are made",
                            kFraction)) {}

void Synthesis::build(const Scope& scope, const Session& session) {
  const int64_t epochs = session.recipe.epochs, classes = session.network.problem().class_count();
  const double rows = class_rows_per_epoch(session);
  require(length_ <= rows * epochs,
          "--queue {} would never fill: the run has {:.0f} rows of an average class", length_,
          rows * epochs);
  // No longer than two epochs of an average class, as on CIFAR-100, nor than a fifth of the run.
  const auto usual =
      static_cast<int64_t>(std::clamp(rows * std::min(2.0, epochs / 5.0), 2.0, 1000.0));
  queues_.emplace(scope / "queues",
                  Shape{classes, length_ > 0 ? length_ : usual, session.network.width()});
  first_epoch_ = static_cast<int64_t>(start_ * epochs);
}

Tensor Synthesis::gives_outliers(const Context& context) const {
  return (queues().counts() == queues().entries().size(1)) * (context.progress >= start_);
}

Tensor mean_with_outliers(const Tensor& of_rows, const Tensor& of_outliers, const Tensor& weights) {
  const Tensor outliers = sum(weights);
  return (outliers > 0) * (sum(of_rows) + sum(weights * of_outliers)) /
         (of_rows.count() + outliers);
}

}  // namespace unseen

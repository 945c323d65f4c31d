#include "autograd/gradients.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "core/ops.h"

namespace unseen {
namespace {

thread_local int reasons_to_ignore_stated = 0;

// Everything that the loss came from, sources before their results.
std::vector<const History*> ancestry(const Tensor& loss) {
  std::vector<const History*> all{&loss.history()};
  std::unordered_set<const History*> seen(all.begin(), all.end());
  for (size_t next = 0; next < all.size();)
    for (const GradientRule& rule : all[next++]->rules)
      if (seen.insert(&rule.source.history()).second) all.push_back(&rule.source.history());
  std::ranges::stable_sort(all, {}, &History::serial);
  return all;
}

// The part of the ancestry that leads to a source. No other rule needs to be followed.
std::unordered_set<const History*> leading_to(const Tensors& sources,
                                              const std::vector<const History*>& ancestry) {
  std::unordered_set<const History*> leading;
  for (const Tensor& source : sources) leading.insert(&source.history());
  for (const History* history : ancestry)
    for (const GradientRule& rule : history->rules)
      if (leading.contains(&rule.source.history())) leading.insert(history);
  return leading;
}

}  // namespace

Tensors gradients_where_reached(const Tensor& loss, const Tensors& sources) {
  require(loss.count() == 1, "gradients: the loss has the shape {}, and must be a single number",
          to_string(loss.shape()));
  for (const Tensor& source : sources)
    require(!is_integer(source.type()), "gradients: integers have none");
  const std::vector<const History*> order = ancestry(loss);
  const std::unordered_set<const History*> wanted = leading_to(sources, order);

  // Going backwards, a tensor has heard from all of its uses by the time that its turn comes.
  std::unordered_map<const History*, Tensor> total{
      {&loss.history(), Tensor::full(loss.shape(), 1)}};
  for (auto history = order.rbegin(); history != order.rend(); ++history) {
    for (const auto& [source, pull_back] : (*history)->rules) {
      if (!wanted.contains(&source.history())) continue;
      const Tensor share = pull_back(total.at(*history));
      if (share.shape() != source.shape())
        fail("gradients: a rule gave the shape {} for a tensor of {}", to_string(share.shape()),
             to_string(source.shape()));
      Tensor& so_far = total[&source.history()];
      so_far = so_far.defined() ? so_far + share : share;
    }
  }

  Tensors found;
  found.reserve(sources.size());
  for (const Tensor& source : sources) found.push_back(total[&source.history()]);
  return found;
}

Tensors gradients(const Tensor& loss, const Tensors& sources) {
  Tensors found = gradients_where_reached(loss, sources);
  for (size_t i = 0; i < found.size(); ++i)
    if (!found[i].defined()) found[i] = Tensor::full(sources[i].shape(), 0);
  return found;
}

Tensor gradient(const Tensor& loss, const Tensor& source) { return gradients(loss, {source})[0]; }

Tensor with_gradients(const Tensor& value, const std::vector<StatedGradient>& stated) {
  require(value.count() == 1, "with_gradient: the value has the shape {}, not a single number",
          to_string(value.shape()));
  std::vector<GradientRule> rules;
  rules.reserve(stated.size());
  for (const auto& [source, slope] : stated) {
    const Tensor whole = broadcast_to(slope, source.shape(), "with_gradient");
    rules.push_back({source, [=](const Tensor& g) { return reshape(g, {}) * whole; }});
  }
  return reasons_to_ignore_stated > 0 ? value : with_rules(value, std::move(rules));
}

Tensor with_gradient(const Tensor& value, const Tensor& source, const Tensor& stated) {
  return with_gradients(value, {{source, stated}});
}

IgnoreStatedGradients::IgnoreStatedGradients() { ++reasons_to_ignore_stated; }
IgnoreStatedGradients::~IgnoreStatedGradients() { --reasons_to_ignore_stated; }

}  // namespace unseen

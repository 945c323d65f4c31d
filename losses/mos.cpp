// Minimum Others Score (Huang and Li, 2021). It sees no outliers.
//
// The K classes fall into G groups. Each group has a softmax of its own, over its classes and one
// more output for "others". An image's target is its class in its own group, and "others" in the
// rest:
//
//   L = Σ_groups cross-entropy        score = −min_g p_g(others)
//
// So an image is ID if some group claims it. The network's logits are the log-probabilities of the
// K classes within their groups, and the largest of those is the prediction.
#include <algorithm>
#include <cmath>
#include <set>

#include "losses/loss.h"

namespace unseen {
namespace {

// Each class's group, numbered from 0 without gaps.
template <class Name>
std::vector<int32_t> renumbered(const std::vector<Name>& groups) {
  const std::set<Name> names(groups.begin(), groups.end());
  std::vector<int32_t> numbers;
  numbers.reserve(groups.size());
  for (const Name& name : groups) numbers.push_back(std::distance(names.begin(), names.find(name)));
  return numbers;
}

// With one group, "others" would never be the target.
bool has_several(const std::vector<int32_t>& groups) { return std::ranges::count(groups, 1) > 0; }

// The set's own superclasses, or else about √K runs of neighbouring classes.
std::vector<int32_t> usual_groups(const Problem& problem) {
  std::vector<int32_t> groups = renumbered(problem.superclass);
  if (has_several(groups)) return groups;
  const int64_t K = problem.class_count(), G = std::max<int64_t>(std::llround(std::sqrt(K)), 2);
  groups.resize(K);
  for (int64_t k = 0; k < K; ++k) groups[k] = static_cast<int32_t>(k * G / K);
  return groups;
}

struct MinimumOthersScore : Loss {
  Words chosen_groups;
  int64_t K = 0, G = 0;
  Tensor group_of;  // each of the K + G outputs: the classes, and then each group's "others"
  std::optional<Linear> outputs;

  explicit MinimumOthersScore(Options& options)
      : chosen_groups(options.list("mos-groups", {},
                                   "a group's name for each class; by default the set's own")) {}

  void adjust(Recipe& recipe) const override {
    recipe.schedule.warm_up = 0.025;  // twenty groups give twenty times the gradient
    recipe.score = "mos";
    recipe.readings.emplace_back("mos-groups");
  }

  Head make_head(const Scope& scope, int64_t width, const Problem& problem) override {
    std::vector<int32_t> groups =
        chosen_groups.empty() ? usual_groups(problem) : renumbered(chosen_groups);
    K = problem.class_count();
    require(std::ssize(groups) == K, "--mos-groups has {} names for {} classes", groups.size(), K);
    require(has_several(groups), "--mos-groups must name at least two groups");
    G = std::ranges::max(groups) + 1;
    for (int32_t group = 0; group < G; ++group) groups.push_back(group);
    group_of = Tensor::integers({K + G}, groups);
    outputs.emplace(scope / "groups", width, K + G);
    return [this](const Tensor& h, const Mode&) { return slice(log_p(h), 1, 0, K); };
  }

  // Of each output within its group: [rows, K + G].
  Tensor log_p(const Tensor& h) const {
    const Tensor member = transpose(one_hot(group_of, G));
    const Tensor in_each_group = where(member, unsqueeze((*outputs)(h), 1), -HUGE_VAL);
    return sum(where(member, log_softmax(in_each_group), 0), {1});
  }

  Tensor operator()(const Pass& pass) const override {
    const Tensor in_group = matmul(pass.targets(), one_hot(first_rows(group_of, K), G));
    const Tensor t = concat({pass.targets(), 1 - in_group}, 1);
    return -mean(row_sum(t * log_p(pass.batch.labelled(pass.outputs.feature))));
  }
  std::string why_not_a_term() const override { return "it replaces the network's head"; }

  Tensor own_score(const Network& network, const Tensor& pixels) const override {
    const Tensor others = slice(log_p(network(pixels, Mode::evaluation()).feature), 1, K, K + G);
    return -exp(min(others, {1}));
  }
};

const RegisterLoss<MinimumOthersScore> registered{
    "mos", "a softmax for each group of classes, with \"others\""};

}  // namespace
}  // namespace unseen

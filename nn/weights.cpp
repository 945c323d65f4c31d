#include "nn/weights.h"

#include <algorithm>

#include "base/error.h"

namespace unseen {

Initialiser constant_init(double value) {
  return [=](HostRandom&) { return value; };
}

Initialiser uniform_init(double low, double high) {
  return [=](HostRandom& random) { return low + (high - low) * random.uniform(); };
}

Initialiser normal_init(double deviation) {
  return [=](HostRandom& random) { return deviation * random.normal(); };
}

Variable Weights::add(Weight weight, const Initialiser& initialise) {
  require(std::ranges::find(all_, weight.name, &Weight::name) == all_.end(),
          "two weights are named {}", weight.name);
  if (initialise) draw(weight, initialise);
  return all_.emplace_back(std::move(weight)).variable;
}

void Weights::draw(const Weight& weight, const Initialiser& initialise) const {
  HostRandom random(seed_, weight.name);
  std::vector<float> values(element_count(weight.variable.shape()));
  for (float& value : values) value = static_cast<float>(initialise(random));
  weight.variable.upload(values);
}

std::vector<Weight> Weights::trained() const {
  std::vector<Weight> chosen;
  for (const Weight& weight : all_)
    if (weight.is_parameter && weight.group.rate != 0) chosen.push_back(weight);
  return chosen;
}

int64_t Weights::parameter_count() const {
  int64_t count = 0;
  for (const Weight& weight : all_)
    if (weight.is_parameter) count += element_count(weight.variable.shape());
  return count;
}

Scope Scope::operator/(const std::string& part) const {
  Scope inner = *this;
  inner.name_ = name_.empty() ? part : name_ + "." + part;
  return inner;
}

Scope Scope::in(Group group) const {
  Scope same = *this;
  same.group_ = group;
  return same;
}

Variable Scope::parameter(const std::string& name, const Shape& shape,
                          const Initialiser& initialise) const {
  return weights_->add({(*this / name).name_, Variable::zeros(shape), true, group_}, initialise);
}

Variable Scope::state(const std::string& name, const Shape& shape, DType type) const {
  return weights_->add({(*this / name).name_, Variable::zeros(shape, type)});
}

Variable Scope::state(const std::string& name, const Shape& shape,
                      const Initialiser& initialise) const {
  return weights_->add({(*this / name).name_, Variable::zeros(shape)}, initialise);
}

}  // namespace unseen

// Named variables. Layers add theirs through a Scope, and optimisers and files see one flat list.
#pragma once

#include <deque>
#include <string>

#include "core/random.h"
#include "core/variable.h"

namespace unseen {

// How the optimiser treats a parameter, as multiples of the run's settings.
struct Group {
  double rate = 1;  // 0 freezes it
  double decay = 1;
};

struct Weight {
  std::string name;  // as in PyTorch: "layer1.0.bn1.weight"
  Variable variable;
  bool is_parameter = false;  // otherwise it is state, such as a running mean
  Group group;
};

using Initialiser = std::function<double(HostRandom&)>;
Initialiser constant_init(double value);
Initialiser uniform_init(double low, double high);
Initialiser normal_init(double deviation);

class Weights {
 public:
  explicit Weights(uint64_t seed) : seed_(seed) {}
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  // Each weight's initial values depend on the seed and its own name, and on nothing else.
  Variable add(Weight weight, const Initialiser& initialise = nullptr);
  void draw(const Weight& weight, const Initialiser& initialise) const;

  const std::deque<Weight>& all() const { return all_; }
  std::deque<Weight>& all() { return all_; }
  std::vector<Weight> trained() const;
  int64_t parameter_count() const;

 private:
  uint64_t seed_;
  std::deque<Weight> all_;
};

// A place in the tree of names: `scope / "layer1" / 0 / "conv1"`.
class Scope {
 public:
  explicit Scope(Weights& weights) : weights_(&weights) {}

  Scope operator/(const std::string& part) const;
  Scope operator/(int64_t index) const { return *this / std::to_string(index); }
  // The same place, whose parameters belong to this group.
  Scope in(Group group) const;
  const std::string& name() const { return name_; }

  Variable parameter(const std::string& name, const Shape& shape,
                     const Initialiser& initialise) const;
  // Saved and restored with the parameters, but left alone by the optimiser. It starts at zero.
  Variable state(const std::string& name, const Shape& shape, DType type = DType::f32) const;
  Variable state(const std::string& name, const Shape& shape, const Initialiser& initialise) const;

 private:
  Weights* weights_;
  std::string name_;
  Group group_;
};

}  // namespace unseen

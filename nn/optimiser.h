// Update rules. They are tensor code, so each parameter's update is one fused kernel.
#pragma once

#include "base/options.h"
#include "nn/weights.h"

namespace unseen {

struct OptimiserSettings {
  std::string kind = "sgd";  // or "adamw"
  double momentum = 0.9;     // AdamW's β₁
  bool nesterov = false;
  double weight_decay = 5e-4;
  double beta2 = 0.999;

  // Each field's value is its flag's default.
  void read(Options& options);
};

class Optimiser {
 public:
  // Keeps its moments under `state`.
  Optimiser(OptimiserSettings settings, std::vector<Weight> trained, const Scope& state);

  const std::vector<Variable>& parameters() const { return parameters_; }

  // One gradient for each parameter. One that is undefined leaves its parameter as it is, weight
  // decay included. `step` counts from 0.
  void update(const Tensors& gradients, const Tensor& rate, const Tensor& step) const;

 private:
  OptimiserSettings settings_;
  std::vector<Weight> trained_;
  std::vector<Variable> parameters_, first_moments_, second_moments_;
};

}  // namespace unseen

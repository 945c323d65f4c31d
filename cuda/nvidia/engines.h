// A convolution as cuDNN sees it, and the engines that can run it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/graph.h"
#include "cuda/nvidia/descriptor.h"

namespace unseen::cuda {

// This much needs no GPU.
Descriptor describe_convolution(const op::Convolution& conv, DType type);

struct Engine {
  std::string name;  // its number and the settings of its knobs
  Descriptor configuration;
};

// Those that give the same bits on every run and keep to the precision, in cuDNN's order of merit.
// Its fallbacks come last: for some convolutions, all of its first choices are TF32 or naive.
// Without a GPU there is no handle, and `describe_card` tells cuDNN what to choose for.
std::vector<Engine> list_engines(
    cudnnHandle_t handle, const op::Convolution& conv, DType type,
    const std::function<void(Descriptor& heuristic)>& describe_card = nullptr);

// An engine, made ready to run.
class ConvolutionPlan {
 public:
  // None if the engine turns out not to take this convolution.
  static std::optional<ConvolutionPlan> make(cudnnHandle_t handle, const Engine& engine);

  const std::string& name() const { return name_; }
  size_t workspace_bytes() const { return workspace_bytes_; }

  // What puts it on the handle's stream. The addresses are those of x, w and y.
  std::function<void()> bind(std::array<void*, 3> xwy, void* workspace) const;

 private:
  ConvolutionPlan(cudnnHandle_t handle, std::string name, Descriptor plan);

  cudnnHandle_t handle_;
  std::string name_;
  Descriptor plan_;
  size_t workspace_bytes_;
};

}  // namespace unseen::cuda

// One NVIDIA GPU as a device.
#pragma once

#include "cuda/nvidia/convolutions.h"
#include "cuda/nvidia/matmul.h"
#include "cuda/nvidia/modules.h"
#include "cuda/traits.h"

namespace unseen::cuda {

// Copies and whole plans go on the main lane's stream, which is what keeps them in order.
// One thread uses a card at a time: library handles are not shared safely, and freeing memory would
// spoil another thread's capture.
class Card : public Device {
 public:
  explicit Card(int index);

  std::string name() const override;
  std::string description() const override { return properties_.name; }
  Facts libraries() const override;
  Traits traits() const override { return kTraits; }
  size_t free_bytes() const override;

  Memory allocate(size_t bytes) override;
  void upload(std::byte* to, const void* from, size_t bytes) override;
  void download(void* to, const std::byte* from, size_t bytes) override;
  void wait() override;
  std::unique_ptr<Executable> load(const Plan& plan) override;

  Facts choices() const override { return choices_; }
  void pin(const Facts& choices) override {
    for (const auto& [convolution, engine] : choices) choices_[convolution] = engine;
  }

  // Makes it this thread's card.
  void select() const;

  // What each lane has to itself. The libraries start when they are first needed.
  cudaStream_t stream(Lane lane) const { return lanes_[static_cast<size_t>(lane)].stream.get(); }
  std::byte* tickets(Lane lane) const { return lanes_[static_cast<size_t>(lane)].tickets.get(); }
  Convolutions& convolutions(Lane lane);
  Matmuls& matmuls(Lane lane);
  Modules& modules() { return modules_; }

 private:
  struct PerLane {
    Stream stream;
    Memory tickets;
    std::optional<Convolutions> convolutions;
    std::optional<Matmuls> matmuls;
  };

  int index_;
  cudaDeviceProp properties_;
  Facts choices_;
  std::array<PerLane, 2> lanes_;
  Modules modules_;
};

}  // namespace unseen::cuda

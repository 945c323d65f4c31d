#include "cuda/nvidia/card.h"

#include <mutex>

#include "base/registry.h"
#include "cuda/nvidia/compiler.h"
#include "cuda/nvidia/replay.h"

namespace unseen::cuda {
namespace {

constexpr int kOldestGeneration = 8;

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "describe a GPU");
  return properties;
}

std::string dotted(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// A driver that is too old is worth a word, since the run would otherwise just be slow.
int count_cards() {
  int count = 0, driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  cudaGetLastError();
  if (status != cudaErrorNoDevice && cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0)
    fmt::print(stderr, "no GPU can be used: {}\n", cudaGetErrorString(status));
  return 0;
}

// Cards are never closed: the runtime may be gone by the time that static objects are destroyed.
std::shared_ptr<Device> open_card(int index) {
  const int count = count_cards();
  require(count > 0, "there is no NVIDIA GPU with a working driver here; use --device cpu");
  require(index < count, "there is no cuda:{}; the last is cuda:{}", index, count - 1);
  static std::mutex mutex;
  static auto& opened = *new std::map<int, std::shared_ptr<Device>>;
  const std::scoped_lock lock(mutex);
  if (!opened[index]) opened[index] = std::make_shared<Card>(index);
  return opened[index];
}

const Register<Backend> registered{"cuda", {true, count_cards, open_card}};

}  // namespace

Card::Card(int index)
    : index_(index),
      properties_(properties_of(index)),
      modules_(10 * properties_.major + properties_.minor) {
  require(properties_.major >= kOldestGeneration,
          "{} has compute capability {}.{}, and {}.0 is needed; use --device cpu", properties_.name,
          properties_.major, properties_.minor, kOldestGeneration);
  select();
  for (const Lane lane : {Lane::main, Lane::side}) {
    PerLane& own = lanes_[static_cast<size_t>(lane)];
    own.stream = make_stream(lane == Lane::main);
    own.tickets = Card::allocate(kTicketBytes);
    check(cudaMemsetAsync(own.tickets.get(), 0, kTicketBytes, stream(Lane::main)), "clear memory");
  }
}

void Card::select() const { check(cudaSetDevice(index_), "use the GPU"); }

std::string Card::name() const { return fmt::format("cuda:{}", index_); }

Facts Card::libraries() const {
  int runtime = 0, driver = 0;
  check(cudaRuntimeGetVersion(&runtime), "give its version");
  check(cudaDriverGetVersion(&driver), "give its version");
  const size_t cudnn = cudnnGetVersion();
  return {{"cuda", dotted(runtime)},
          {"driver", dotted(driver)},
          {"cudnn", fmt::format("{}.{}.{}", cudnn / 10000, cudnn / 100 % 100, cudnn % 100)},
          {"cublas", cublas_version()},
          {"nvrtc", compiler_version()}};
}

size_t Card::free_bytes() const {
  select();
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total), "measure its memory");
  return free;
}

Memory Card::allocate(size_t bytes) {
  select();
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, std::max<size_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    fail_out_of_memory(bytes);
  }
  check(status, "allocate memory");
  // Queued work may still be using it.
  return {static_cast<std::byte*>(memory), [index = index_](std::byte* held) {
            cudaSetDevice(index);
            cudaDeviceSynchronize();
            cudaFree(held);
          }};
}

// The caller may free `from` at once, and CUDA does not promise to have read it by then.
void Card::upload(std::byte* to, const void* from, size_t bytes) {
  select();
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream(Lane::main)),
        "copy to the GPU");
  wait();
}

void Card::download(void* to, const std::byte* from, size_t bytes) {
  select();
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream(Lane::main)),
        "copy from the GPU");
  wait();
}

void Card::wait() { check(cudaStreamSynchronize(stream(Lane::main)), "finish its work"); }

std::unique_ptr<Executable> Card::load(const Plan& plan) {
  select();
  return make_replay(*this, plan);
}

Convolutions& Card::convolutions(Lane lane) {
  auto& own = lanes_[static_cast<size_t>(lane)].convolutions;
  return own ? *own : own.emplace(*this, modules_, stream(lane), tickets(lane), choices_);
}

Matmuls& Card::matmuls(Lane lane) {
  auto& own = lanes_[static_cast<size_t>(lane)].matmuls;
  return own ? *own : own.emplace(*this, stream(lane));
}

}  // namespace unseen::cuda

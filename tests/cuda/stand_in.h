// How a kernel that was compiled for the host meets the emulator that runs it.
#pragma once

#include <cstddef>
#include <utility>

namespace unseen::stand_in {

struct Index {
  unsigned x;
};

// The running thread, as the emulator shows it to kernels.
struct Thread {
  Index thread, block;
  void (*barrier)();
  unsigned long long (*shuffle_xor)(unsigned long long bits, int distance);
};

inline const Thread* running = nullptr;

using Entry = void(const Thread* thread, void* const* arguments);

template <class... Parameters>
void call(void (*kernel)(Parameters...), const Thread* thread, void* const* arguments) {
  running = thread;
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    kernel(static_cast<Parameters>(arguments[kIndex])...);
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace unseen::stand_in

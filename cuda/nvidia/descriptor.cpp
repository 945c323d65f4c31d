#include "cuda/nvidia/descriptor.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace unseen::cuda {

void check(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  fail("cuDNN could not {}: {} {}", what, cudnnGetErrorString(status), detail.data());
}

struct Descriptor::State {
  cudnnBackendDescriptor_t handle = nullptr;
  std::vector<Descriptor> needed;

  ~State() {
    if (handle != nullptr) cudnnBackendDestroyDescriptor(handle);
  }
};

Descriptor::Descriptor(cudnnBackendDescriptorType_t kind) : state_(std::make_shared<State>()) {
  check(cudnnBackendCreateDescriptor(kind, &state_->handle), "make a descriptor");
}

cudnnBackendDescriptor_t Descriptor::handle() const { return state_->handle; }

Descriptor& Descriptor::link(Name name, const Descriptor& other) {
  state_->needed.push_back(other);
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.handle());
}

Descriptor Descriptor::finalised(const char* what) const {
  check(cudnnBackendFinalize(handle()), what);
  return *this;
}

// cuDNN gives the number that there are, which may be more than were asked for.
int64_t Descriptor::read(Name name, Type type, int64_t most, void* values) const {
  int64_t count = 0;
  check(cudnnBackendGetAttribute(handle(), name, type, most, &count, values), "read an attribute");
  return std::min(count, most);
}

// The caller makes blank descriptors, and cuDNN fills them in.
std::vector<Descriptor> Descriptor::children(Name name, cudnnBackendDescriptorType_t kind,
                                             int64_t most) const {
  std::vector<Descriptor> all;
  std::vector<cudnnBackendDescriptor_t> handles;
  for (int64_t i = 0; i < most; ++i) {
    all.emplace_back(kind).state_->needed.push_back(*this);
    handles.push_back(all.back().handle());
  }
  const int64_t count =
      read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, static_cast<void*>(handles.data()));
  all.erase(all.begin() + count, all.end());
  return all;
}

}  // namespace unseen::cuda

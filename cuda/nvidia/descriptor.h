// A descriptor of cuDNN's graph API: attributes are set, then it is finalised and can be read.
#pragma once

#include <cudnn.h>

#include <memory>
#include <vector>

namespace unseen::cuda {

void check(cudnnStatus_t status, const char* what);

// Copies share it. It keeps alive the descriptors that it refers to.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t kind);

  template <class Value>
  Descriptor& set(Name name, Type type, const std::vector<Value>& values) {
    check(cudnnBackendSetAttribute(handle(), name, type, std::ssize(values),
                                   static_cast<const void*>(values.data())),
          "set an attribute");
    return *this;
  }
  template <class Value>
  Descriptor& set(Name name, Type type, Value value) {
    return set(name, type, std::vector<Value>{value});
  }
  Descriptor& link(Name name, const Descriptor& other);

  Descriptor finalised(const char* what) const;
  bool try_finalise() const { return cudnnBackendFinalize(handle()) == CUDNN_STATUS_SUCCESS; }

  // Up to `most` values.
  template <class Value>
  std::vector<Value> get(Name name, Type type, int64_t most = 1) const {
    std::vector<Value> values(most);
    values.resize(read(name, type, most, static_cast<void*>(values.data())));
    return values;
  }
  std::vector<Descriptor> children(Name name, cudnnBackendDescriptorType_t kind,
                                   int64_t most = 1) const;

  cudnnBackendDescriptor_t handle() const;

 private:
  int64_t read(Name name, Type type, int64_t most, void* values) const;

  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace unseen::cuda

#include "core/recording.h"

#include "base/error.h"

namespace unseen {
namespace {

thread_local Recording* active_recording = nullptr;

}  // namespace

Recording::Recording() {
  require(active_recording == nullptr,
          "a value was asked for inside a step, where it does not exist yet: "
          "use print(\"label\", tensor), or assign it to a Variable and read that afterwards");
  active_recording = this;
}

Recording::~Recording() { active_recording = nullptr; }

Recording* Recording::active() { return active_recording; }

void Recording::assign(const std::shared_ptr<Storage>& storage, NodePtr value) {
  if (storage->count() == 0) return;
  const auto [entry, is_new] = index_.try_emplace(storage.get(), assignments_.size());
  if (is_new) assignments_.push_back({storage, nullptr});
  assignments_[entry->second].value = std::move(value);
}

NodePtr Recording::assigned_to(const Storage& storage) const {
  const auto entry = index_.find(&storage);
  return entry == index_.end() ? nullptr : assignments_[entry->second].value;
}

}  // namespace unseen

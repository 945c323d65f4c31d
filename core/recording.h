// The effects that a step's body asks for while it is being recorded.
#pragma once

#include <string>
#include <unordered_map>

#include "core/device.h"
#include "core/graph.h"

namespace unseen {

struct Assignment {
  std::shared_ptr<Storage> storage;
  NodePtr value;
};

// Active on this thread for as long as it lives.
class Recording {
 public:
  struct Printout {
    std::string label;
    Shape shape;
    std::shared_ptr<Storage> storage;
  };

  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  static Recording* active();

  // Only the last value given to each storage is written.
  void assign(const std::shared_ptr<Storage>& storage, NodePtr value);
  NodePtr assigned_to(const Storage& storage) const;
  const std::vector<Assignment>& assignments() const { return assignments_; }

  std::vector<Printout> printouts;

 private:
  std::vector<Assignment> assignments_;
  std::unordered_map<const Storage*, size_t> index_;
};

}  // namespace unseen

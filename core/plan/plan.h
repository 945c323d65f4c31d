// A plan is a recorded step as a list of tasks over buffers. It is all that a back end is given.
#pragma once

#include <string>

#include "core/recording.h"
#include "core/step.h"

namespace unseen {

// Values that cross from one task to another, or from one run to the next.
struct Buffer {
  int64_t count = 0;
  DType type = DType::f32;
  std::shared_ptr<Storage> storage;  // where it outlives the run; otherwise it is in the arena
  size_t arena_offset = 0;

  size_t bytes() const { return count * size_of(type); }
  std::byte* address(std::byte* arena) const {
    return storage ? storage->data() : arena + arena_offset;
  }
};

// Computes one register, a float or an int, for each element of its loop.
struct Instruction {
  struct Load {
    int buffer = 0;
    Layout layout;
  };
  struct Lookup {
    int buffer = 0;
    op::Gather gather;
  };
  struct Total {
    int reduction = 0;
  };
  std::variant<op::Constant, op::Iota, Load, Lookup, Total, op::Apply> action;
  std::vector<int> operands;  // earlier instructions
  bool is_integer = false;
};

// For each element: all of the code, and then the stores. So a buffer can be updated in place.
struct Loop {
  struct Store {
    int buffer = 0, value = 0;
  };
  int64_t count = 0;
  std::vector<Instruction> code;
  std::vector<Store> stores;
};

// Fused work: one pass over the elements, which may also reduce some of its registers, and then a
// short pass over the totals.
struct Kernel {
  struct Reduction {
    Formula combine{};
    int value = 0;
  };
  Loop body;
  std::vector<Reduction> reductions;
  op::Fold fold;
  Loop finish;
};

enum class Lane { main, side };

struct Task {
  std::variant<Kernel, op::Matmul, op::Convolution, op::Routine> work;
  std::vector<int> reads, writes;  // a library call's are its inputs, in order, and its output

  // Each lane runs its tasks in order. A task also waits for this one of the other lane, if any.
  Lane lane = Lane::main;
  int waits_for = -1;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Task> tasks;  // running them in this order, on one lane, is correct too
  size_t arena_bytes = 0;

  // Whether it takes the gradient of any convolution's weights.
  bool trains() const;
};

Plan make_plan(const std::vector<Assignment>& assignments, const Device& device,
               StepOptions options);

}  // namespace unseen

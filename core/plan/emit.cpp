// Writes each group out as a task, with a buffer for every value that another task reads.
#include <algorithm>
#include <map>

#include "core/plan/passes.h"

namespace unseen::planning {
namespace {

Layout in_order(int64_t count) { return Layout::contiguous({count}); }

int append(Loop& loop, Instruction instruction) {
  loop.code.push_back(std::move(instruction));
  return static_cast<int>(loop.code.size()) - 1;
}

class LoopWriter {
 public:
  LoopWriter(const Program& program, const std::vector<int>& buffer_of, Loop& loop)
      : program_(program), buffer_of_(buffer_of), loop_(loop) {}

  // Computes a kept value in this loop.
  void define(int index, int result) {
    computed_[index] = result;
    if (buffer_of_[index] >= 0) loop_.stores.push_back({buffer_of_[index], result});
  }

  int compute(int index) {
    const Value& value = program_[index];
    Instruction instruction{.is_integer = is_integer(value.type)};
    for (size_t slot = 0; slot < value.inputs.size(); ++slot)
      if (!value.reads_whole(slot)) instruction.operands.push_back(use(value.inputs[slot]));

    if (const auto* constant = value.as<op::Constant>()) instruction.action = *constant;
    if (const auto* iota = value.as<op::Iota>()) instruction.action = *iota;
    if (const auto* view = value.as<op::View>())
      instruction.action = Instruction::Load{buffer_of_[value.inputs[0]], view->layout};
    if (const auto* gather = value.as<op::Gather>())
      instruction.action = Instruction::Lookup{buffer_of_[value.inputs[0]], *gather};
    if (const auto* apply = value.as<op::Apply>()) {
      if (apply->formula == Formula::copy || apply->formula == Formula::copy_int)
        return instruction.operands[0];
      instruction.action = *apply;
    }
    return append(loop_, std::move(instruction));
  }

  int use(int index) {
    if (!registers_.contains(index)) registers_[index] = obtain(index);
    return registers_[index];
  }

 private:
  int obtain(int index) {
    const Value& value = program_[index];
    if (!value.is_kept) return compute(index);
    if (!computed_.contains(index))
      return append(loop_, {Instruction::Load{buffer_of_[index], in_order(value.count)},
                            {},
                            is_integer(value.type)});
    // This kernel must see the same number as those that read it from memory.
    if (value.type == DType::bf16 && buffer_of_[index] >= 0)
      return append(loop_, {op::Apply{Formula::round_bf16}, {computed_[index]}});
    return computed_[index];
  }

  const Program& program_;
  const std::vector<int>& buffer_of_;
  Loop& loop_;
  std::map<int, int> computed_, registers_;
};

Task task_of(Kernel kernel) {
  Task task;
  const auto note = [](std::vector<int>& buffers, int buffer) {
    if (std::ranges::find(buffers, buffer) == buffers.end()) buffers.push_back(buffer);
  };
  for (const Loop* loop : {&kernel.body, &kernel.finish}) {
    for (const Instruction& instruction : loop->code) {
      if (const auto* load = std::get_if<Instruction::Load>(&instruction.action))
        note(task.reads, load->buffer);
      if (const auto* lookup = std::get_if<Instruction::Lookup>(&instruction.action))
        note(task.reads, lookup->buffer);
    }
    for (const Loop::Store& store : loop->stores) note(task.writes, store.buffer);
  }
  task.work = std::move(kernel);
  return task;
}

class Emitter {
 public:
  Emitter(const Program& program, const std::vector<Group>& groups)
      : program_(program), buffer_of_(program.size(), -1), group_of_(program.size(), -1) {
    for (int group = 0; group < std::ssize(groups); ++group)
      for (const int index : groups[group]) group_of_[index] = group;
    give_buffers_to_shared_values();
    give_buffers_to_results();
    for (const Group& group : groups)
      plan.tasks.push_back(program[group[0]].is_library_call() ? library_call(group[0])
                                                               : task_of(kernel(group)));
    for (const auto& [from, to] : late_copies_) plan.tasks.push_back(task_of(copy(from, to)));
  }

  Plan plan;

 private:
  struct Reader {
    int group = 0;
    bool is_elementwise = false;
  };

  int add_buffer(const Value& value, std::shared_ptr<Storage> storage = nullptr) {
    if (storage && storage_buffers_.contains(storage.get())) return storage_buffers_[storage.get()];
    const int buffer = static_cast<int>(plan.buffers.size());
    if (storage) storage_buffers_[storage.get()] = buffer;
    plan.buffers.push_back({value.count, value.type, std::move(storage)});
    return buffer;
  }

  void give_buffers_to_shared_values() {
    for (int index = 0; index < std::ssize(program_); ++index) {
      if (group_of_[index] < 0) continue;
      for (const auto [source, is_elementwise] : sources_of(program_, index)) {
        const auto* read = program_[source].as<op::Read>();
        if (read != nullptr)
          readers_[read->storage.get()].push_back({group_of_[index], is_elementwise});
        if (buffer_of_[source] < 0 && group_of_[source] != group_of_[index])
          buffer_of_[source] =
              add_buffer(program_[source], read != nullptr ? read->storage : nullptr);
      }
    }
  }

  // A result goes straight to its variable if nothing reads the old value afterwards. Otherwise it
  // waits in the arena until the end.
  void give_buffers_to_results() {
    for (int index = 0; index < std::ssize(program_); ++index) {
      const Value& value = program_[index];
      if (!value.destination) continue;
      const int group = group_of_[index], home = add_buffer(value, value.destination);
      const bool is_free = std::ranges::all_of(readers_[value.destination.get()], [&](Reader old) {
        return old.group < group || (old.group == group && old.is_elementwise);
      });
      buffer_of_[index] = is_free ? home : add_buffer(value);
      if (!is_free) late_copies_.emplace_back(buffer_of_[index], home);
    }
  }

  Task library_call(int index) const {
    const Value& value = program_[index];
    Task task{.writes = {buffer_of_[index]}};
    for (const int input : value.inputs) task.reads.push_back(buffer_of_[input]);
    if (const auto* product = value.as<op::Matmul>()) task.work = *product;
    if (const auto* conv = value.as<op::Convolution>()) task.work = *conv;
    if (const auto* routine = value.as<op::Routine>()) task.work = *routine;
    return task;
  }

  Kernel kernel(const Group& group) const {
    Kernel fused;
    LoopWriter body(program_, buffer_of_, fused.body), finish(program_, buffer_of_, fused.finish);
    for (const int index : group) {
      const Value& value = program_[index];
      if (const auto* reduce = value.as<op::Reduce>()) {
        fused.fold = reduce->fold;
        fused.body.count = program_[value.inputs[0]].count;
        fused.finish.count = value.count;
        const Instruction::Total total{static_cast<int>(fused.reductions.size())};
        fused.reductions.push_back({reduce->combine, body.use(value.inputs[0])});
        finish.define(index, append(fused.finish, {total}));
      } else if (value.count == fused.finish.count) {
        finish.define(index, finish.compute(index));
      } else {
        fused.body.count = value.count;
        body.define(index, body.compute(index));
      }
    }
    return fused;
  }

  Kernel copy(int from, int to) const {
    const Buffer& buffer = plan.buffers[from];
    const Instruction load{
        Instruction::Load{from, in_order(buffer.count)}, {}, is_integer(buffer.type)};
    return {.body = {buffer.count, {load}, {{to, 0}}}};
  }

  const Program& program_;
  std::vector<int> buffer_of_, group_of_;
  std::map<const Storage*, int> storage_buffers_;
  std::map<const Storage*, std::vector<Reader>> readers_;
  std::vector<std::pair<int, int>> late_copies_;
};

}  // namespace

Plan emit(const Program& program, const std::vector<Group>& groups) {
  return Emitter(program, groups).plan;
}

}  // namespace unseen::planning

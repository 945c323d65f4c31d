#include "core/variable.h"

#include "base/error.h"
#include "core/ops.h"
#include "core/recording.h"
#include "core/step.h"

namespace unseen {

struct Variable::State {
  Shape shape;
  std::shared_ptr<Storage> storage;
  // Every read shares it, so that their gradients add up.
  std::shared_ptr<const History> history = std::make_shared<const History>();
};

Variable Variable::zeros(const Shape& shape, DType type) {
  const auto storage = std::make_shared<Storage>(element_count(shape), type);
  const std::vector<std::byte> nothing(storage->bytes());
  storage->upload(nothing.data(), nothing.size());
  Variable variable;
  variable.state_ = std::make_shared<const State>(State{shape, storage});
  return variable;
}

Variable Variable::holding(const Tensor& initial) {
  Variable variable = zeros(initial.shape(), initial.type());
  variable.assign(initial);
  return variable;
}

const Variable::State& Variable::state() const {
  require(defined(), "a variable was used before it was made");
  return *state_;
}

const Shape& Variable::shape() const { return state().shape; }

DType Variable::type() const { return storage()->type(); }

const std::shared_ptr<Storage>& Variable::storage() const { return state().storage; }

Tensor Variable::value() const {
  const Recording* const recording = Recording::active();
  NodePtr node = recording != nullptr ? recording->assigned_to(*storage()) : nullptr;
  if (!node) node = make_node(op::Read{storage(), storage()->version()}, {}, shape(), type());
  return Tensor(node, state().history);
}

void Variable::assign(const Tensor& value) const {
  const Tensor converted = is_integer(type()) ? to_int(value) : to_real(value);
  const Tensor fitted = broadcast_to(converted, shape(), "assign");
  if (Recording* const recording = Recording::active())
    recording->assign(storage(), fitted.node());
  else
    Step([&] { assign(fitted); })();
}

void Variable::upload(const void* bytes, size_t count) const {
  require(Recording::active() == nullptr,
          "upload inside a step would happen once, not on every run: use assign");
  storage()->upload(bytes, count);
}

std::string Variable::download() const {
  std::string bytes(storage()->bytes(), '\0');
  storage()->download(bytes.data());
  return bytes;
}

}  // namespace unseen

#include "core/tensor.h"

#include <atomic>
#include <ostream>

#include "base/error.h"
#include "core/ops.h"
#include "core/recording.h"
#include "core/reference/exact.h"
#include "core/step.h"

namespace unseen {
namespace {

thread_local int reasons_to_hold = 0;

std::shared_ptr<const History> make_history(std::vector<GradientRule> rules) {
  static std::atomic<uint64_t> recorded = 0;
  return std::make_shared<const History>(History{std::move(rules), recorded++});
}

template <class Element>
Tensor from_vector(const Shape& shape, DType type, const std::vector<Element>& values) {
  require(element_count(shape) == std::ssize(values), "{} values do not fill the shape {}",
          values.size(), to_string(shape));
  return Tensor::from_host(shape, type, values.data());
}

bool is_in_memory(const Tensor& tensor) {
  const auto* read = std::get_if<op::Read>(&tensor.node()->operation);
  return read != nullptr && read->version == read->storage->version() &&
         Recording::active() == nullptr;
}

template <class Element>
std::vector<Element> to_vector(const Tensor& tensor) {
  std::vector<Element> values(tensor.count());
  if (values.empty()) return values;
  const Tensor held = is_in_memory(tensor) ? tensor : evaluate(tensor);
  std::get<op::Read>(held.node()->operation).storage->download(values.data());
  return values;
}

// A long axis shows its first and last three entries.
void print_nested(std::ostream& out, std::span<const float> values, const Shape& shape,
                  size_t axis) {
  if (axis == shape.size()) {
    out << values[0];
    return;
  }
  const int64_t extent = shape[axis];
  const std::string separator = axis + 1 == shape.size() ? ", " : ",\n " + std::string(axis, ' ');
  out << '[';
  for (int64_t i = 0; i < extent; ++i) {
    if (i > 0) out << separator;
    if (extent > 10 && i == 3) {
      out << "..." << separator;
      i = extent - 3;
    }
    const size_t part = values.size() / extent;
    print_nested(out, values.subspan(i * part, part), shape, axis + 1);
  }
  out << ']';
}

}  // namespace

Tensor::Tensor(std::shared_ptr<Node> node, std::shared_ptr<const History> history)
    : node_(std::move(node)), history_(history ? std::move(history) : make_history({})) {}

Tensor::Tensor(const Shape& shape, const std::vector<float>& values)
    : Tensor(from_vector(shape, DType::f32, values)) {}

Tensor Tensor::integers(const Shape& shape, const std::vector<int32_t>& values) {
  return from_vector(shape, DType::i32, values);
}

Tensor Tensor::from_host(const Shape& shape, DType type, const void* values) {
  const auto storage = std::make_shared<Storage>(element_count(shape), type);
  storage->upload(values, storage->bytes());
  return Tensor(make_node(op::Read{storage, storage->version()}, {}, shape, type));
}

Tensor Tensor::full(const Shape& shape, double value, DType type) {
  return Tensor(make_node(op::Constant::of(value), {}, shape, type));
}

const std::shared_ptr<Node>& Tensor::node() const {
  require(defined(), "a tensor was used before it was given a value");
  return node_;
}

const Shape& Tensor::shape() const { return node()->shape; }

DType Tensor::type() const { return node()->type; }

int Tensor::axis_index(int axis) const {
  if (axis < -rank() || axis >= rank())
    fail("a tensor of shape {} has no axis {}", to_string(shape()), axis);
  return axis < 0 ? axis + rank() : axis;
}

std::vector<float> Tensor::values() const { return to_vector<float>(to_real(*this)); }

std::vector<int32_t> Tensor::integer_values() const { return to_vector<int32_t>(to_int(*this)); }

double Tensor::item() const {
  require(count() == 1, "item: the shape {} is not a single number", to_string(shape()));
  return is_integer(type()) ? static_cast<double>(integer_values()[0]) : values()[0];
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  out << name_of(tensor.type()) << to_string(tensor.shape()) << (tensor.rank() > 1 ? '\n' : ' ');
  print_nested(out, tensor.values(), tensor.shape(), 0);
  return out;
}

Tensor with_rules(const Tensor& value, std::vector<GradientRule> rules) {
  std::erase_if(rules, [&](const GradientRule& rule) {
    return is_integer(value.type()) || is_integer(rule.source.type());
  });
  return Tensor(value.node(), make_history(std::move(rules)));
}

Tensor stop_gradient(const Tensor& x) {
  if (reasons_to_hold == 0 || is_integer(x.type())) return with_rules(x, {});
  const std::vector<double> values = exact_values(x);
  return {x.shape(), std::vector<float>(values.begin(), values.end())};
}

HoldStoppedValues::HoldStoppedValues() { ++reasons_to_hold; }
HoldStoppedValues::~HoldStoppedValues() { --reasons_to_hold; }

}  // namespace unseen

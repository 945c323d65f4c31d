#include "nn/state_dict.h"

#include <fmt/format.h>

#include <cstring>

#include "base/error.h"

namespace unseen {
namespace {

bool is_filter(const Weight& weight) { return weight.variable.shape().size() == 4; }

// [outer, rows, columns] to [outer, columns, rows].
std::vector<float> swap_inner_axes(const std::vector<float>& values, int64_t rows,
                                   int64_t columns) {
  std::vector<float> swapped(values.size());
  for (size_t start = 0; start < values.size(); start += rows * columns)
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        swapped[start + column * rows + row] = values[start + row * columns + column];
  return swapped;
}

template <class Element>
std::string bytes_of(const std::vector<Element>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element)};
}

HostArray to_array(const Weight& weight) {
  const Tensor value = weight.variable.value();
  if (is_integer(value.type())) {
    const std::vector<int32_t> counts = value.integer_values();
    return {"I64", value.shape(), bytes_of(std::vector<int64_t>(counts.begin(), counts.end()))};
  }
  if (!is_filter(weight)) return {"F32", value.shape(), weight.variable.download()};
  return {"F32", pytorch_shape(weight),
          bytes_of(swap_inner_axes(value.values(), value.size(1) * value.size(2), value.size(3)))};
}

}  // namespace

Shape pytorch_shape(const Weight& weight) {
  const Shape& s = weight.variable.shape();
  return is_filter(weight) ? Shape{s[0], s[3], s[1], s[2]} : s;
}

StateDict to_state_dict(const Weights& weights) {
  StateDict arrays;
  for (const Weight& weight : weights.all()) arrays[weight.name] = to_array(weight);
  return arrays;
}

void load_weight(const Weight& weight, const HostArray& array) {
  require(array.shape == pytorch_shape(weight), "{} is {}, not {}", weight.name,
          to_string(array.shape), to_string(pytorch_shape(weight)));
  const std::vector<double> values = array.values();
  if (is_integer(weight.variable.type()))
    return weight.variable.upload(std::vector<int32_t>(values.begin(), values.end()));
  const std::vector<float> reals(values.begin(), values.end());
  const Shape& s = array.shape;
  weight.variable.upload(is_filter(weight) ? swap_inner_axes(reals, s[1], s[2] * s[3]) : reals);
}

void load_state_dict(const Weights& weights, const StateDict& arrays, const Path& source) {
  constexpr size_t kMostNamed = 8;
  std::vector<std::string> faults;
  for (const Weight& weight : weights.all()) {
    const auto found = arrays.find(weight.name);
    if (found == arrays.end())
      faults.push_back(weight.name + " is missing");
    else if (found->second.shape != pytorch_shape(weight))
      faults.push_back(fmt::format("{} is {}, not {}", weight.name, to_string(found->second.shape),
                                   to_string(pytorch_shape(weight))));
  }
  if (faults.size() > kMostNamed) {
    faults[kMostNamed] = fmt::format("and {} more", faults.size() - kMostNamed);
    faults.resize(kMostNamed + 1);
  }
  require(faults.empty(), "{} does not fit the network: {}", source.string(),
          fmt::join(faults, "; "));
  for (const Weight& weight : weights.all()) load_weight(weight, arrays.at(weight.name));
}

void save_weights(const Weights& weights, const Path& file) {
  write_file(file, encode_safetensors({to_state_dict(weights), {{"format", "pt"}}}));
}

void load_weights(const Weights& weights, const Path& file) {
  load_state_dict(weights, decode_safetensors(read_file(file), file).arrays, file);
}

}  // namespace unseen

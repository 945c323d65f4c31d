#include "models/image_pass.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/progress.h"
#include "core/ops.h"
#include "data/sampler.h"

namespace unseen {
namespace {

// A device that queues its work wants few, large batches. Otherwise they should fit in the cache.
int64_t rows_per_batch(int64_t image_size) {
  const int64_t at_32_pixels = current_device()->traits().runs_ahead ? 1024 : 64;
  return std::clamp<int64_t>(at_32_pixels * 32 * 32 / (image_size * image_size), at_32_pixels / 16,
                             std::max<int64_t>(at_32_pixels, 256));
}

}  // namespace

const ImagePass::Recorded& ImagePass::recorded_for(const ImageSet& set) {
  const std::pair key{pixel_type(set), set.size};
  if (recorded_.contains(key)) return recorded_.at(key);

  const int64_t rows = rows_per_batch(set.size);
  const Variable input = Variable::zeros({rows, set.size, set.size, 3}, key.first);
  std::vector<Variable> outputs;
  const auto body = [&] {
    for (const Tensor& result : code_(input / 255)) {
      require(result.size(0) == rows, "a pass over {} images gave the shape {}", rows,
              to_string(result.shape()));
      outputs.push_back(Variable::zeros(result.shape()));
      outputs.back().assign(result);
    }
  };
  const Step step(body, options_);
  return recorded_.emplace(key, Recorded{input, outputs, step}).first->second;
}

std::vector<std::vector<float>> ImagePass::operator()(const ImageSet& set) {
  const auto& [input, outputs, step] = recorded_for(set);
  const int64_t batch = input.size(0);
  std::vector<std::vector<float>> results(outputs.size());
  Progress progress(set.name, set.count);
  for (int64_t first = 0; first < set.count; first += batch) {
    std::vector<int32_t> rows(std::min(batch, set.count - first));
    std::iota(rows.begin(), rows.end(), first);
    const std::string bytes = pixel_bytes(set, rows, normalisation_);
    input.upload(bytes.data(), bytes.size());
    step();
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::vector<float> values = outputs[i].value().values();
      results[i].insert(results[i].end(), values.begin(),
                        values.begin() + std::ssize(values) / batch * std::ssize(rows));
    }
    progress.update(first + std::ssize(rows));
  }
  return results;
}

}  // namespace unseen

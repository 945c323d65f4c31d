#include "data/sampler.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/ops.h"
#include "core/random.h"

namespace unseen {
namespace {

// Large enough that sending one costs little beside the steps that use it.
constexpr size_t kWindowBytes = size_t{256} << 20;

}  // namespace

DType pixel_type(const ImageSet& set) { return set.normalised ? DType::f32 : DType::u8; }

std::string pixel_bytes(const ImageSet& set, std::span<const int32_t> rows,
                        const Normalisation& normalisation) {
  const int64_t width = set.values_per_image();
  std::string bytes;
  bytes.reserve(rows.size() * width * size_of(pixel_type(set)));
  std::vector<float> reals(set.normalised ? width : 0);
  for (const int64_t row : rows) {
    if (!set.normalised) {
      bytes.append(reinterpret_cast<const char*>(set.pixels.get()) + row * width, width);
      continue;
    }
    for (int64_t i = 0; i < width; ++i)
      reals[i] = 255 * (set.normalised.get()[row * width + i] * normalisation.deviation[i % 3] +
                        normalisation.mean[i % 3]);
    bytes.append(reinterpret_cast<const char*>(reals.data()), width * sizeof(float));
  }
  return bytes;
}

Sampler::Sampler(ImageSet set, const Normalisation& normalisation, int64_t rows_per_step,
                 int64_t steps_per_epoch, size_t budget)
    : set_(std::move(set)),
      normalisation_(normalisation),
      rows_per_step_(rows_per_step),
      order_(Variable::zeros({steps_per_epoch, rows_per_step}, DType::i32)) {
  const size_t image_bytes = set_.values_per_image() * size_of(pixel_type(set_));
  if (set_.count * image_bytes > budget)
    steps_per_window_ =
        std::max<int64_t>(std::min(budget, kWindowBytes) / (rows_per_step * image_bytes), 1);
  const int64_t held = steps_per_window_ > 0 ? steps_per_window_ * rows_per_step : set_.count;
  images_ = Variable::zeros({held, set_.size, set_.size, 3}, pixel_type(set_));
  if (steps_per_window_ > 0) return;
  if (set_.pixels) {
    images_.upload(set_.pixels.get(), held * image_bytes);
    return;
  }
  std::vector<int32_t> all(held);
  std::iota(all.begin(), all.end(), 0);
  images_.upload(pixel_bytes(set_, all, normalisation_).data(), held * image_bytes);
}

void Sampler::begin_epoch(std::vector<int32_t> order) {
  next_ = {};  // waits for the thread, which reads the old order
  window_ = -1;
  host_order_ = std::move(order);
  order_.upload(host_order_);
}

std::future<std::string> Sampler::gather_window(int64_t window) const {
  const size_t rows = steps_per_window_ * rows_per_step_;
  const size_t first = std::min(window * rows, host_order_.size());
  const auto part =
      std::span(host_order_).subspan(first, std::min(rows, host_order_.size() - first));
  return std::async(std::launch::async,
                    [this, part] { return pixel_bytes(set_, part, normalisation_); });
}

void Sampler::reach(int64_t step) {
  if (steps_per_window_ == 0 || step / steps_per_window_ == window_) return;
  const int64_t wanted = step / steps_per_window_;
  const bool is_prefetched = next_.valid() && wanted == window_ + 1;
  const std::string bytes = (is_prefetched ? std::move(next_) : gather_window(wanted)).get();
  next_ = gather_window(wanted + 1);
  images_.upload(bytes.data(), bytes.size());
  window_ = wanted;
}

Draw Sampler::draw(const Tensor& cursor, int64_t rows) const {
  const Tensor indices = gather(order_, {cursor, arange(rows)});
  if (steps_per_window_ == 0) return {images_, indices, indices};
  return {images_, cursor % steps_per_window_ * rows_per_step_ + arange(rows), indices};
}

std::vector<int32_t> cycling_order(int64_t pool, int64_t first, int64_t count, uint64_t seed) {
  std::vector<int32_t> order, round;
  for (int64_t draw = first; draw < first + count; ++draw) {
    if (round.empty() || draw % pool == 0)
      round = HostRandom(seed, "pool", draw / pool).permutation(pool);
    order.push_back(round[draw % pool]);
  }
  return order;
}

}  // namespace unseen

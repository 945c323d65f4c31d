// With channels last, every pass is made of one step: a run of channels is set to a sum of products
// of other runs. Only the pairing differs.
#include "cpu/depthwise.h"

#include <algorithm>

namespace unseen::cpu {
namespace {

using Pass = op::Convolution::Pass;

// The filters' gradient is summed over this many groups of images, whatever the number of threads.
constexpr int64_t kGroups = 32;

struct Pair {
  const float *a, *b;
};

// out += Σ a ⊙ b
UNSEEN_VECTORISED void add_products(float* __restrict__ out, const Pair* pairs, int64_t count,
                                    int64_t channels) {
  for (; count >= 3; count -= 3, pairs += 3) {
    const Pair p = pairs[0], q = pairs[1], r = pairs[2];
    for (int64_t c = 0; c < channels; ++c)
      out[c] += p.a[c] * p.b[c] + q.a[c] * q.b[c] + r.a[c] * r.b[c];
  }
  for (; count > 0; --count, ++pairs) {
    const Pair p = *pairs;
    for (int64_t c = 0; c < channels; ++c) out[c] += p.a[c] * p.b[c];
  }
}

// Elements first to first + count − 1 as floats: in place, or else widened into `room`.
const float* as_floats(Address from, int64_t first, int64_t count, std::vector<float>& room) {
  if (from.type == DType::f32) return from.as<float>() + first;
  room.resize(count);
  read_reals(room.data(), from, first, count);
  return room.data();
}

// Which pixels and taps meet, for one image. Each term says where its two runs lie in the pass's
// two inputs, and the terms are sorted by the run of the result that they add to.
struct Pairing {
  struct Term {
    int32_t result, first, second;
  };
  std::vector<Term> terms;

  explicit Pairing(const op::Convolution& conv) {
    const int64_t taps = conv.kernel_height * conv.kernel_width;
    for (int64_t at = 0; at < conv.out_height() * conv.out_width() * taps; ++at) {
      const int64_t y = at / taps, w = at % taps;
      const int64_t i = y / conv.out_width() * conv.stride - conv.padding + w / conv.kernel_width;
      const int64_t j = y % conv.out_width() * conv.stride - conv.padding + w % conv.kernel_width;
      if (i < 0 || i >= conv.height || j < 0 || j >= conv.width) continue;
      const auto run = [&](int64_t index) { return static_cast<int32_t>(index * conv.channels); };
      const int32_t x_run = run(i * conv.width + j), w_run = run(w), y_run = run(y);
      terms.push_back(conv.pass == Pass::forward          ? Term{y_run, x_run, w_run}
                      : conv.pass == Pass::input_gradient ? Term{x_run, y_run, w_run}
                                                          : Term{w_run, x_run, y_run});
    }
    std::ranges::stable_sort(terms, {}, &Term::result);
  }

  void add(float* result, const float* first, const float* second, int64_t channels) const {
    std::array<Pair, 27> pairs;
    for (auto term = terms.begin(); term != terms.end();) {
      const int32_t run = term->result;
      size_t count = 0;
      for (; term != terms.end() && term->result == run && count < pairs.size(); ++term)
        pairs[count++] = {first + term->first, second + term->second};
      add_products(result + run, pairs.data(), count, channels);
    }
  }
};

class Depthwise {
 public:
  Depthwise(const op::Convolution& conv, Address first, Address second, Address out)
      : conv_(conv),
        pairing_(conv),
        first_(first),
        second_(second),
        out_(out),
        taps_(conv.kernel_height * conv.kernel_width),
        x_size_(element_count(conv.x_shape()) / conv.images),
        y_size_(element_count(conv.y_shape()) / conv.images) {}

  void operator()() const { conv_.pass == Pass::weight_gradient ? make_filters() : make_images(); }

 private:
  void make_images() const {
    const int64_t channels = conv_.channels;
    std::vector<float> room, by_tap(taps_ * channels);
    const float* const by_channel = as_floats(second_, 0, taps_ * channels, room);
    for (int64_t c = 0; c < channels; ++c)
      for (int64_t tap = 0; tap < taps_; ++tap)
        by_tap[tap * channels + c] = by_channel[c * taps_ + tap];

    const int64_t in_size = conv_.pass == Pass::forward ? x_size_ : y_size_;
    const int64_t out_size = conv_.pass == Pass::forward ? y_size_ : x_size_;
#pragma omp parallel
    {
      std::vector<float> in, out;
#pragma omp for schedule(static) nowait
      for (int64_t n = 0; n < conv_.images; ++n) {
        out.assign(out_size, 0);
        pairing_.add(out.data(), as_floats(first_, n * in_size, in_size, in), by_tap.data(),
                     channels);
        write_reals(out_, n * out_size, out.data(), out_size);
      }
    }
  }

  void make_filters() const {
    const int64_t channels = conv_.channels, size = taps_ * channels;
    std::vector<float> by_tap(kGroups * size), by_channel(size);
#pragma omp parallel
    {
      std::vector<float> x, dy;
#pragma omp for schedule(static) nowait
      for (int64_t group = 0; group < kGroups; ++group)
        for (int64_t n = group * conv_.images / kGroups; n < (group + 1) * conv_.images / kGroups;
             ++n)
          pairing_.add(&by_tap[group * size], as_floats(first_, n * x_size_, x_size_, x),
                       as_floats(second_, n * y_size_, y_size_, dy), channels);
    }
    for (int64_t group = 1; group < kGroups; ++group)
      for (int64_t i = 0; i < size; ++i) by_tap[i] += by_tap[group * size + i];
    for (int64_t c = 0; c < channels; ++c)
      for (int64_t tap = 0; tap < taps_; ++tap)
        by_channel[c * taps_ + tap] = by_tap[tap * channels + c];
    write_reals(out_, 0, by_channel.data(), size);
  }

  op::Convolution conv_;
  Pairing pairing_;
  Address first_, second_, out_;
  int64_t taps_, x_size_, y_size_;
};

}  // namespace

Job depthwise_job(const op::Convolution& conv, Address first, Address second, Address out) {
  return Depthwise(conv, first, second, out);
}

}  // namespace unseen::cpu

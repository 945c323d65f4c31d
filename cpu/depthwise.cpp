// With channels last, every pass is made of one step: a run of channels is set to a sum of products
// of other runs. Only the pairing differs.
#include "cpu/depthwise.h"

#include <algorithm>
#include <span>

namespace unseen::cpu {
namespace {

using Pass = op::Convolution::Pass;

// The filters' gradient is summed over this many groups of images, whatever the number of threads.
constexpr int64_t kGroups = 32;

// A run of the result, and the pairs of runs of the pass's two inputs that make it. Each is given
// by where it starts.
struct Sum {
  struct Term {
    int32_t first, second;
  };
  int32_t result = 0;
  std::vector<Term> terms;
};

// Which pixels and taps meet, for one image. A pixel of the result has one sum. A tap has one for
// each line of y, so that the taps share lines that are in the cache.
std::vector<Sum> pair_up(const op::Convolution& conv) {
  const int64_t taps = conv.kernel_height * conv.kernel_width;
  const int64_t results = element_count(conv.result_shape()) / conv.channels;
  const auto run = [&](int64_t index) { return static_cast<int32_t>(index * conv.channels); };
  const bool makes_filters = conv.pass == Pass::weight_gradient;
  std::vector<Sum> sums(makes_filters ? conv.out_height() * taps : results / conv.images);
  for (int64_t at = 0; at < std::ssize(sums); ++at)
    sums[at].result = run(makes_filters ? at % taps : at);

  for (int64_t at = 0; at < conv.out_height() * conv.out_width() * taps; ++at) {
    const int64_t y = at / taps, w = at % taps, line = y / conv.out_width();
    const int64_t i = line * conv.stride - conv.padding + w / conv.kernel_width;
    const int64_t j = y % conv.out_width() * conv.stride - conv.padding + w % conv.kernel_width;
    if (i < 0 || i >= conv.height || j < 0 || j >= conv.width) continue;
    const int64_t x = i * conv.width + j;
    switch (conv.pass) {
      case Pass::forward: sums[y].terms.push_back({run(x), run(w)}); break;
      case Pass::input_gradient: sums[x].terms.push_back({run(y), run(w)}); break;
      case Pass::weight_gradient: sums[line * taps + w].terms.push_back({run(x), run(y)}); break;
    }
  }
  return sums;
}

// Channels from `c` on, in blocks whose totals stay in registers, and then in smaller ones.
template <int kLanes, bool kAdds, class Result, class First, class Second>
UNSEEN_INLINE void make_run(const Sum& sum, Result* result, const First* first,
                            const Second* second, int64_t c, int64_t channels) {
  for (; c + kLanes <= channels; c += kLanes) {
    Result* const out = result + sum.result + c;
    float totals[kLanes];
#pragma omp simd
    for (int i = 0; i < kLanes; ++i) totals[i] = kAdds ? static_cast<float>(out[i]) : 0;
    for (const Sum::Term term : sum.terms) {
      const First* const a = first + term.first + c;
      const Second* const b = second + term.second + c;
#pragma omp simd
      for (int i = 0; i < kLanes; ++i)
        totals[i] += static_cast<float>(a[i]) * static_cast<float>(b[i]);
    }
    convert(out, totals, kLanes);
  }
  constexpr int kFewer = kLanes > 8 ? kLanes / 2 : 1;
  if constexpr (kLanes > 1) make_run<kFewer, kAdds>(sum, result, first, second, c, channels);
}

// Filters are fp32, as [tap, channel].
template <class Stored>
UNSEEN_INLINE void make_runs(std::span<const Sum> sums, Pass pass, void* result, const void* first,
                             const void* second, int64_t channels) {
  const auto* const image = static_cast<const Stored*>(first);
  for (const Sum& sum : sums) {
    if (pass == Pass::weight_gradient)
      make_run<64, true>(sum, static_cast<float*>(result), image,
                         static_cast<const Stored*>(second), 0, channels);
    else
      make_run<64, false>(sum, static_cast<Stored*>(result), image,
                          static_cast<const float*>(second), 0, channels);
  }
}

// Sets an image of the result, or adds one image's share to the filters' gradient.
UNSEEN_VECTORISED void run_image(std::span<const Sum> sums, Pass pass, DType type, void* result,
                                 const void* first, const void* second, int64_t channels) {
  if (type == DType::f32) return make_runs<float>(sums, pass, result, first, second, channels);
  make_runs<portable::BFloat16>(sums, pass, result, first, second, channels);
}

class Depthwise {
 public:
  Depthwise(const op::Convolution& conv, Address first, Address second, Address out)
      : conv_(conv),
        sums_(pair_up(conv)),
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
    std::vector<float> by_channel(taps_ * channels);
    read_reals(by_channel.data(), second_, 0, taps_ * channels);
    auto* const by_tap = reinterpret_cast<float*>(scratch(taps_ * channels * sizeof(float)));
    for (int64_t c = 0; c < channels; ++c)
      for (int64_t tap = 0; tap < taps_; ++tap)
        by_tap[tap * channels + c] = by_channel[c * taps_ + tap];

    const int64_t in_size = conv_.pass == Pass::forward ? x_size_ : y_size_;
    const int64_t out_size = conv_.pass == Pass::forward ? y_size_ : x_size_;
#pragma omp parallel for schedule(static)
    for (int64_t n = 0; n < conv_.images; ++n)
      run_image(sums_, conv_.pass, out_.type, out_.at(n * out_size), first_.at(n * in_size), by_tap,
                channels);
  }

  void make_filters() const {
    const int64_t channels = conv_.channels, size = taps_ * channels;
    auto* const by_tap = reinterpret_cast<float*>(scratch(kGroups * size * sizeof(float)));
#pragma omp parallel for schedule(static)
    for (int64_t group = 0; group < kGroups; ++group) {
      std::fill_n(by_tap + group * size, size, 0.0F);
      for (int64_t n = group * conv_.images / kGroups; n < (group + 1) * conv_.images / kGroups;
           ++n)
        run_image(sums_, conv_.pass, out_.type, by_tap + group * size, first_.at(n * x_size_),
                  second_.at(n * y_size_), channels);
    }
    for (int64_t group = 1; group < kGroups; ++group)
      for (int64_t i = 0; i < size; ++i) by_tap[i] += by_tap[group * size + i];
    std::vector<float> by_channel(size);
    for (int64_t c = 0; c < channels; ++c)
      for (int64_t tap = 0; tap < taps_; ++tap)
        by_channel[c * taps_ + tap] = by_tap[tap * channels + c];
    write_reals(out_, 0, by_channel.data(), size);
  }

  op::Convolution conv_;
  std::vector<Sum> sums_;
  Address first_, second_, out_;
  int64_t taps_, x_size_, y_size_;
};

}  // namespace

Job depthwise_job(const op::Convolution& conv, Address first, Address second, Address out) {
  return Depthwise(conv, first, second, out);
}

}  // namespace unseen::cpu

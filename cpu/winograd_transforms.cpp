// The product of a polynomial with m coefficients and one with 3 has m + 2, so its values at m + 2
// points decide it. A and G evaluate the two factors at the points, and B interpolates, by
// Lagrange's formula with its divisors moved into G. One point is ∞, where a polynomial's value is
// its leading coefficient. Sliding a filter along is the transpose of multiplying by it, which
// gives y = Aᵀ [G g ⊙ Bᵀ d] for m outputs from m + 2 inputs d.
#include "cpu/winograd_transforms.h"

namespace unseen::cpu {
namespace {

// With the usual ±1 and ±2, tiles of four would be off by 1.7e-6 of the result. These points make
// it 7.6e-7, where the definition and tiles of two give 2e-7 to 3e-7.
template <int kTile>
constexpr std::array<double, kTile + 1> kPoints{0, 0.625, -0.625, 1.5, -1.5};
template <>
constexpr std::array<double, 3> kPoints<2>{0, 1, -1};

template <int kRows, int kColumns>
struct Matrix {
  float at[kRows][kColumns];

  constexpr Matrix<kColumns, kRows> transposed() const {
    Matrix<kColumns, kRows> other{};
    for (int i = 0; i < kRows; ++i)
      for (int j = 0; j < kColumns; ++j) other.at[j][i] = at[i][j];
    return other;
  }
};

// Row i has the powers of point i: A, or with Lagrange's divisors G.
template <int kTile, int kPowers>
constexpr Matrix<kTile + 2, kPowers> evaluation(bool divides) {
  Matrix<kTile + 2, kPowers> m{};
  for (int i = 0; i <= kTile; ++i) {
    const double point = kPoints<kTile>[i];
    double entry = 1;
    for (const double other : kPoints<kTile>)
      entry /= divides && other != point ? point - other : 1;
    for (int j = 0; j < kPowers; ++j, entry *= point) m.at[i][j] = static_cast<float>(entry);
  }
  m.at[kTile + 1][kPowers - 1] = 1;
  return m;
}

// Bᵀ: row i has the coefficients of Π (x − p) over the finite points p other than point i.
template <int kTile>
constexpr Matrix<kTile + 2, kTile + 2> interpolation() {
  Matrix<kTile + 2, kTile + 2> m{};
  for (int i = 0; i < kTile + 2; ++i) {
    float* const row = m.at[i];
    row[0] = 1;
    for (int other = 0; other <= kTile; ++other)
      for (int j = kTile + 1; j >= 0 && other != i; --j)
        row[j] = static_cast<float>((j > 0 ? row[j - 1] : 0) - kPoints<kTile>[other] * row[j]);
  }
  return m;
}

// Y = M Xᵀ. Unrolled, the zeros and ones of M cost nothing.
template <int kOut, int kIn, int kWidth>
UNSEEN_INLINE void half_transform(const Matrix<kOut, kIn>& m, const float (&x)[kWidth][kIn],
                                  float (&y)[kOut][kWidth]) {
#pragma GCC unroll 36
  for (int at = 0; at < kOut * kWidth; ++at) {
    const int row = at % kOut, column = at / kOut;
    float total = -0.0F;  // adding to −0 changes nothing, so the compiler may drop it
#pragma GCC unroll 6
    for (int k = kIn - 1; k >= 0; --k)
      if (m.at[row][k] != 0) total += m.at[row][k] * x[column][k];
    y[row][column] = total;
  }
}

// out = M in Mᵀ, for each channel. GCC vectorises this only with its own copy of the places.
template <class From, class To, int kOut, int kIn>
UNSEEN_INLINE void both_sides(const Matrix<kOut, kIn>& m, Places in, Places out, int64_t channels) {
#pragma GCC ivdep
  for (int64_t c = 0; c < channels; ++c) {
    float x[kIn][kIn], half[kOut][kIn], y[kOut][kOut];
#pragma GCC unroll 36
    for (int i = 0; i < kIn * kIn; ++i)
      x[i / kIn][i % kIn] = static_cast<float>(static_cast<const From*>(in[i])[c]);
    half_transform(m, x, half);
    half_transform(m, half, y);
#pragma GCC unroll 36
    for (int i = 0; i < kOut * kOut; ++i)
      static_cast<To*>(out[i])[c] = static_cast<To>(y[i / kOut][i % kOut]);
  }
}

template <int kTile, class Stored>
UNSEEN_INLINE void transform(Transform which, const Places& in, const Places& out,
                             int64_t channels) {
  static constexpr auto kA = evaluation<kTile, kTile>(false);
  static constexpr auto kG = evaluation<kTile, 3>(true);
  static constexpr auto kAT = kA.transposed();
  static constexpr auto kGT = kG.transposed();
  static constexpr auto kBT = interpolation<kTile>();
  switch (which) {
    case Transform::patch: return both_sides<Stored, float>(kBT, in, out, channels);
    case Transform::filter: return both_sides<Stored, float>(kG, in, out, channels);
    case Transform::tile: return both_sides<Stored, float>(kA, in, out, channels);
    case Transform::to_tile: return both_sides<float, Stored>(kAT, in, out, channels);
    case Transform::to_filter: return both_sides<float, Stored>(kGT, in, out, channels);
  }
}

}  // namespace

UNSEEN_VECTORISED void transform(Transform which, int64_t tile, DType type, const Places& in,
                                 const Places& out, int64_t channels) {
  using portable::BFloat16;
  if (type == DType::bf16 && tile == 2) return transform<2, BFloat16>(which, in, out, channels);
  if (type == DType::bf16) return transform<4, BFloat16>(which, in, out, channels);
  if (tile == 2) return transform<2, float>(which, in, out, channels);
  transform<4, float>(which, in, out, channels);
}

}  // namespace unseen::cpu

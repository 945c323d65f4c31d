// Convolution and matrix product as their definitions. They are the reference for the libraries,
// and what the CPU runs where oneDNN is not installed.
#pragma once

#include <algorithm>

#include "core/graph.h"

namespace unseen::reference {

// y[n, p, q, k] = Σ_{r, s, c} x[n, p·stride − padding + r, q·stride − padding + s, c] · w[k, r, s,
// c]
//
// with c over the channels of k's group. Calls term(x, w, y) with the three positions of each run
// of terms over c. Pixels in the padding are zero, so their terms are left out.
template <class Term>
void for_each_term(const op::Convolution& conv, Term term) {
  const int64_t depth = conv.channels / conv.groups, group_filters = conv.filters / conv.groups;
  const int64_t rows = conv.out_height(), columns = conv.out_width();
  for (int64_t pixel = 0; pixel < conv.images * rows * columns; ++pixel) {
    const int64_t n = pixel / (rows * columns), p = pixel / columns % rows, q = pixel % columns;
    for (int64_t r = 0; r < conv.kernel_height; ++r) {
      for (int64_t s = 0; s < conv.kernel_width; ++s) {
        const int64_t i = p * conv.stride - conv.padding + r,
                      j = q * conv.stride - conv.padding + s;
        if (i < 0 || i >= conv.height || j < 0 || j >= conv.width) continue;
        for (int64_t k = 0; k < conv.filters; ++k)
          term(((n * conv.height + i) * conv.width + j) * conv.channels + k / group_filters * depth,
               ((k * conv.kernel_height + r) * conv.kernel_width + s) * depth,
               pixel * conv.filters + k);
      }
    }
  }
}

// A term x·w of y gives dy·w to dx and x·dy to dw.
template <class Real>
void convolve(const op::Convolution& conv, const Real* first, const Real* second, Real* out) {
  using Pass = op::Convolution::Pass;
  const int64_t depth = conv.channels / conv.groups;
  std::fill_n(out, element_count(conv.result_shape()), Real{0});
  for_each_term(conv, [&](int64_t x, int64_t w, int64_t y) {
    if (conv.pass == Pass::forward) {
      Real total = 0;
      for (int64_t c = 0; c < depth; ++c) total += first[x + c] * second[w + c];
      out[y] += total;
    } else if (conv.pass == Pass::input_gradient) {
      for (int64_t c = 0; c < depth; ++c) out[x + c] += first[y] * second[w + c];
    } else {
      for (int64_t c = 0; c < depth; ++c) out[w + c] += first[x + c] * second[y];
    }
  });
}

// c[i, j] = Σ_k a[i, k] b[k, j]
template <class Real>
void multiply(const op::Matmul& product, const Real* a, const Real* b, Real* c) {
  const auto [batch, rows, depth, columns, transpose_a, transpose_b] = product;
  for (int64_t n = 0; n < batch; ++n, a += rows * depth, b += depth * columns) {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        Real total = 0;
        for (int64_t k = 0; k < depth; ++k)
          total += a[transpose_a ? k * rows + i : i * depth + k] *
                   b[transpose_b ? j * depth + k : k * columns + j];
        *c++ = total;
      }
    }
  }
}

}  // namespace unseen::reference

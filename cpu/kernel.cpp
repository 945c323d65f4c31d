// Shares a fused kernel's tiles among threads. The pieces of a reduction are cut by its shape alone
// and added in a fixed order, so the result does not depend on how many threads there are.
#include <algorithm>
#include <cmath>

#include "cpu/tiles.h"

namespace unseen::cpu {
namespace {

// Waking the other threads takes about as long as this many elements do.
constexpr int64_t kWorthThreads = 16384;
// Each lane adds up at most this many values in fp32, before its total moves to double precision.
constexpr int64_t kTilesPerPiece = 32;

void map(const TileProgram& program, const float* totals = nullptr) {
  const int64_t tile = program.best_tile();
#pragma omp parallel if (program.count > kWorthThreads)
  {
    TileRunner runner(program, tile, totals);
#pragma omp for schedule(static) nowait
    for (int64_t first = 0; first < program.count; first += tile)
      runner.run(first, std::min(tile, program.count - first));
  }
}

template <class Real>
UNSEEN_PORTABLE Real combine(Formula how, Real a, Real b) {
  return how == Formula::add ? a + b : portable::Formulas<Real>::maximum(a, b);
}

float identity(Formula how) { return how == Formula::add ? 0 : -HUGE_VALF; }

UNSEEN_VECTORISED void accumulate(Formula how, float* lanes, const float* values, int64_t count) {
  if (how == Formula::add) {  // NOLINT(bugprone-branch-clone): it cannot see into the pragmas
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) lanes[i] += values[i];
  } else {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) lanes[i] = combine(Formula::maximum, lanes[i], values[i]);
  }
}

UNSEEN_VECTORISED void fold_rows(Formula how, double* totals, const float* lanes, int64_t rows,
                                 int64_t columns) {
  std::fill_n(totals, columns, identity(how));
  for (int64_t row = 0; row < rows; ++row, lanes += columns)
    for (int64_t i = 0; i < columns; ++i) totals[i] = combine<double>(how, totals[i], lanes[i]);
}

// A tile is a block of [outer, reduced, inner] that is contiguous in memory: several whole
// matrices, or some rows of one, or part of a row. A piece is a run of tiles down the reduced axis.
class Reducer {
 public:
  Reducer(const Kernel& kernel, const std::vector<Address>& buffers)
      : body_(kernel.body, buffers, kernel.reductions),
        finish_(kernel.finish, buffers, {}),
        reductions_(kernel.reductions),
        whole_(kernel.fold) {
    const int64_t of_rows = tile_of_rows(whole_.inner);
    tile_.inner = of_rows > 0 ? whole_.inner : kUsualTile;
    tile_.reduced = std::clamp<int64_t>(of_rows / whole_.inner, 1, whole_.reduced);
    tile_.outer = std::max<int64_t>(kUsualTile / (whole_.reduced * whole_.inner), 1);
    if (tile_.reduced < whole_.reduced) tile_.outer = 1;
    pieces_ = {divide_up(whole_.outer, tile_.outer),
               divide_up(whole_.reduced, tile_.reduced * kTilesPerPiece),
               divide_up(whole_.inner, tile_.inner)};
  }

  void operator()() const {
    const int64_t results = finish_.count * std::ssize(reductions_);
    std::vector<double> partial(pieces_.reduced * results);
#pragma omp parallel if (body_.count > kWorthThreads)
    {
      TileRunner runner(body_, tile_length());
      std::vector<float> lanes(reductions_.size() * tile_length());
#pragma omp for schedule(static) nowait
      for (int64_t piece = 0; piece < pieces_.outer * pieces_.reduced * pieces_.inner; ++piece)
        reduce_piece(piece, runner, lanes.data(), partial.data());
    }
    for (int64_t piece = 1; piece < pieces_.reduced; ++piece)
      for (size_t k = 0; k < reductions_.size(); ++k)
        for (int64_t i = k * finish_.count; i < static_cast<int64_t>(k + 1) * finish_.count; ++i)
          partial[i] = combine(reductions_[k].combine, partial[i], partial[piece * results + i]);
    const std::vector<float> totals(partial.begin(), partial.begin() + results);
    map(finish_, totals.data());
  }

 private:
  int64_t tile_length() const { return tile_.outer * tile_.reduced * tile_.inner; }

  void reduce_piece(int64_t piece, TileRunner& runner, float* lanes, double* partial) const {
    const int64_t column = piece % pieces_.inner * tile_.inner;
    const int64_t depth = piece / pieces_.inner % pieces_.reduced;
    const int64_t matrix = piece / pieces_.inner / pieces_.reduced * tile_.outer;
    const int64_t columns = std::min(tile_.inner, whole_.inner - column);
    const int64_t matrices = std::min(tile_.outer, whole_.outer - matrix);
    const int64_t first_row = depth * tile_.reduced * kTilesPerPiece;
    const int64_t end_row = std::min(first_row + tile_.reduced * kTilesPerPiece, whole_.reduced);
    const auto lanes_of = [&](size_t k) { return lanes + k * tile_length(); };

    for (size_t k = 0; k < reductions_.size(); ++k)
      std::fill_n(lanes_of(k), tile_length(), identity(reductions_[k].combine));
    for (int64_t row = first_row; row < end_row; row += tile_.reduced) {
      const int64_t count = matrices * std::min(tile_.reduced, end_row - row) * columns;
      runner.run((matrix * whole_.reduced + row) * whole_.inner + column, count);
      for (size_t k = 0; k < reductions_.size(); ++k)
        accumulate(reductions_[k].combine, lanes_of(k), runner.values(reductions_[k].value), count);
    }
    for (size_t k = 0; k < reductions_.size(); ++k) {
      double* const totals = partial + (depth * reductions_.size() + k) * finish_.count;
      for (int64_t m = 0; m < matrices; ++m)
        fold_rows(reductions_[k].combine, totals + (matrix + m) * whole_.inner + column,
                  lanes_of(k) + m * tile_.reduced * columns, tile_.reduced, columns);
    }
  }

  TileProgram body_, finish_;
  std::vector<Kernel::Reduction> reductions_;
  op::Fold whole_, tile_, pieces_;
};

}  // namespace

Job kernel_job(const Kernel& kernel, const std::vector<Address>& buffers) {
  if (!kernel.reductions.empty()) return Reducer(kernel, buffers);
  return [program = TileProgram(kernel.body, buffers, {})] { map(program); };
}

}  // namespace unseen::cpu

// Nearest-neighbour guidance (Park et al., 2023): E(z) times the mean of the k largest
// E(z_i) ĥ·ĥ_i over a bank of training images i.
#include <algorithm>

#include "detect/detector.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

struct NeighbourGuidance : Detector {
  CountSetting wanted_k;
  int64_t wanted_bank, k = 0;
  Matrix bank;  // rows E(z_i) ĥ_i

  explicit NeighbourGuidance(Options& options)
      : wanted_k(options, "nnguide-k", 100, "neighbours averaged over"),
        wanted_bank(options.integer("nnguide-bank", 0,
                                    "training images kept; 0 is 1% of them, and at least 500",
                                    kNotNegative)) {}

  // The bank is spaced evenly, since a set of class folders begins with one class alone.
  void fit(Reference& known) override {
    const int64_t images = known.training().count();
    const int64_t size =
        std::min(images, wanted_bank > 0 ? wanted_bank : std::max<int64_t>(images / 100, 500));
    k = wanted_k.within(size, size / 5, "the size of the bank");
    std::vector<int64_t> rows(size);
    for (int64_t i = 0; i < size; ++i) rows[i] = i * images / size;
    const Features chosen = known.training().select(rows);
    const Scores energy = energies(to_double(chosen.logits));
    bank = unit_rows(to_double(chosen.features));
    for (int64_t i = 0; i < size; ++i)
      for (double& value : bank.row(i)) value *= energy[i];
  }

  Scores score(const Features& set) const override {
    return score_blocks(set, [&](Matrix h, const Matrix& z) {
      const Matrix guides = row_products(unit_rows(std::move(h)), bank);
      return for_each_row(z, [&](int64_t i) {
        return log_sum_exp(z.row(i)) * sum_of_largest(guides.row(i), k) / k;
      });
    });
  }

  Fitted fitted() const override { return {{"k", k}, {"bank", bank.rows}}; }
};

const RegisterDetector<NeighbourGuidance> registered{
    "nnguide", {"energy, weighted by likeness to confident training images", {.training = true}}};

}  // namespace
}  // namespace unseen

// Nearest neighbours (Sun et al., 2022): −|ĥ − the k-th nearest training ĥ|², by exact search.
#include "detect/detector.h"
#include "detect/neighbours.h"

namespace unseen {
namespace {

struct NearestNeighbours : Detector {
  CountSetting wanted_k;
  int64_t k = 0;
  const NeighbourSearch* search = nullptr;

  explicit NearestNeighbours(Options& options)
      : wanted_k(options, "knn-k", 50, "which neighbour's distance is the score") {}

  void fit(Reference& known) override {
    const int64_t images = known.training().count();
    // The default stays well inside one class.
    k = wanted_k.within(images, images / known.training().logits.columns / 2,
                        "the number of training images");
    search = &known.neighbours();
  }

  Scores score(const Features& set) const override {
    Scores scores = search->kth_squared_distance(set.features, k);
    for (double& score : scores) score = -score;
    return scores;
  }

  Fitted fitted() const override { return {{"k", k}}; }
};

const RegisterDetector<NearestNeighbours> registered{
    "knn",
    {"distance to the k-th nearest training feature",
     {.training = true},
     {{"knn-k", {"50", "100", "200", "500", "1000"}}}}};

}  // namespace
}  // namespace unseen

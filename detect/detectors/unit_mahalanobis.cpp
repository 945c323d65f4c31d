// `mds` fitted and scored on ĥ. Mahalanobis++ (Müller and Hein, 2025) takes the covariance within
// classes. SSD+ (Sehwag et al., 2021), as CIDER's authors evaluate it, takes that of all features.
#include "detect/detector.h"
#include "detect/gaussians.h"
#include "detect/linear_algebra.h"

namespace unseen {
namespace {

template <Matrix ClassStatistics::* kCovariance>
struct UnitMahalanobis : Detector {
  Gaussians classes;

  void fit(Reference& known) override {
    const ClassStatistics& unit = known.unit_statistics();
    classes = {unit.class_means, whitening(unit.*kCovariance)};
  }

  Scores score(const Features& set) const override {
    return score_blocks(
        set, [&](Matrix h, const Matrix&) { return classes.closeness(unit_rows(std::move(h))); });
  }
};

const RegisterDetector<UnitMahalanobis<&ClassStatistics::within>> mahalanobis{
    "mahalanobis++", {"Mahalanobis distance of the unit-length feature", {.training = true}}};

const RegisterDetector<UnitMahalanobis<&ClassStatistics::total>> ssd{
    "ssd+",
    {.summary = "mahalanobis++ with the covariance of all features, for contrastive networks",
     .needs = {.training = true},
     .general = false}};

}  // namespace
}  // namespace unseen

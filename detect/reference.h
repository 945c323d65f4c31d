// What is known of the ID data when detectors are fitted.
#pragma once

#include <functional>
#include <optional>

#include "core/tensor.h"
#include "detect/features.h"
#include "detect/neighbours.h"

namespace unseen {

// Means and covariances of labelled features, with the number of images as divisor.
struct ClassStatistics {
  Matrix class_means;  // one row for each class that has images
  Vector mean;
  Matrix within;  // the covariance about the class means, pooled
  Matrix total;   // the covariance about the mean
};
ClassStatistics class_statistics(const Features& set, bool unit_length);

// A value that is made when it is first asked for.
template <class Value>
class Lazy {
 public:
  Lazy() = default;
  explicit Lazy(std::function<Value()> make) : make_(std::move(make)) {}
  const Value& operator()() {
    if (!value_) value_ = make_();
    return *value_;
  }

 private:
  std::function<Value()> make_;
  std::optional<Value> value_;
};

// From pixels between 0 and 1, as [rows, size, size, 3], to logits.
using Classifier = std::function<Tensor(const Tensor& pixels)>;

// Tensor code that gives a row of numbers for each image, using the network as it likes.
struct Rerun {
  std::string name;  // its results are cached under this, so it must spell out every setting
  std::function<Tensor(const Classifier& network, const Tensor& pixels)> code;
};

// Each part is made on first use, and then shared by all detectors: scoring with MSP never runs
// the network over the training set, and five detectors compute one covariance.
class Reference {
 public:
  Reference(std::function<Features()> make_training, std::function<Features()> make_validation,
            std::function<LastLayer()> make_last_layer);
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;

  Lazy<Features> training;    // the training images, without augmentation
  Lazy<Features> validation;  // labelled ID images that the network was not trained on
  Lazy<LastLayer> last_layer;
  std::function<FloatMatrix(const Rerun&, const ImageSet&)> rerun;

  // Of the training images.
  Lazy<Vector> mean;                      // of h
  Lazy<ClassStatistics> statistics;       // of h
  Lazy<ClassStatistics> unit_statistics;  // of ĥ
  Lazy<NeighbourSearch> neighbours;
  Lazy<Matrix> within_whitening;  // of statistics().within
};

}  // namespace unseen

#include "models/problem.h"

#include <nlohmann/json.hpp>
#include <numeric>

namespace unseen {

Problem Problem::of(const LabelledData& data) {
  Problem problem{data.classes, std::vector<int64_t>(data.classes.size()), data.superclass,
                  data.train.size, data.normalisation};
  for (const int32_t label : data.train.labels) ++problem.class_counts.at(label);
  return problem;
}

Problem Problem::from_json(const Json& record) {
  Problem problem;
  record.at("classes").get_to(problem.classes);
  record.at("class_counts").get_to(problem.class_counts);
  record.at("superclass").get_to(problem.superclass);
  record.at("image_size").get_to(problem.image_size);
  record.at("mean").get_to(problem.normalisation.mean);
  record.at("deviation").get_to(problem.normalisation.deviation);
  return problem;
}

Json Problem::to_json() const {
  return {{"classes", classes},         {"class_counts", class_counts},
          {"superclass", superclass},   {"image_size", image_size},
          {"mean", normalisation.mean}, {"deviation", normalisation.deviation}};
}

int64_t Problem::training_count() const {
  return std::accumulate(class_counts.begin(), class_counts.end(), int64_t{0});
}

std::vector<float> Problem::class_frequencies() const {
  const auto total = static_cast<double>(training_count());
  std::vector<float> frequencies;
  frequencies.reserve(class_counts.size());
  for (const int64_t count : class_counts) frequencies.push_back(static_cast<float>(count / total));
  return frequencies;
}

}  // namespace unseen

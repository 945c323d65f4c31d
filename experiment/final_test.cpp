#include "experiment/final_test.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/table.h"
#include "detect/features.h"
#include "models/image_pass.h"

namespace unseen {

Json final_test(const Configuration& configuration, const Network& network, const RunData& data,
                const Path& /*folder*/) {
  ImagePass pass([&](const Tensor& pixels) { return Tensors{network(pixels, Mode::evaluation()).logits}; },
                 network.problem().normalisation, configuration.compute.step_options());
  const auto predictions = [&](const ImageSet& set) {
    FloatMatrix logits(set.count, network.problem().class_count());
    logits.values = pass(set)[0];
    return predict(logits);
  };
  const Predictions id = predictions(data.id.test);
  Json result{{"accuracy", accuracy(id, data.id.test.labels)}, {"score", "msp"}, {"ood", Json::object()}};
  for (const ImageSet& set : data.ood)
    result["ood"][set.name] = to_json(measure_detection(id.confidence, predictions(set).confidence));
  return result;
}

std::string summary_of(const Json& result) {
  Table table{{"OOD set", "AUROC", "FPR95"}};
  for (const auto& [name, found] : result.at("ood").items())
    table.rows.push_back({name, found.at("auroc").get<double>(), found.at("fpr95").get<double>()});
  if (const Words absent = result.at("absent_ood"); !absent.empty())
    table.notes.push_back(fmt::format("Absent, and so not tested: {}.", fmt::join(absent, ", ")));
  return fmt::format("accuracy {:.2f}\n{}", result.at("accuracy").get<double>(), table.text());
}

}  // namespace unseen

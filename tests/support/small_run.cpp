#include "tests/support/small_run.h"

namespace unseen::testing {
namespace {

std::vector<double> flattened(const Weights& weights, bool parameters) {
  std::vector<double> all;
  for (const Weight& weight : weights.all()) {
    if (weight.is_parameter != parameters || is_integer(weight.variable.type())) continue;
    const std::vector<float> values = weight.variable.value().values();
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

}  // namespace

LabelledData generated_data(int64_t count, int64_t size, int64_t classes) {
  ImageSet set{.name = "generated", .count = count, .size = size};
  const auto pixels = std::make_shared<std::vector<uint8_t>>(count * set.values_per_image());
  HostRandom random(0, "generated", count);
  for (int64_t i = 0; i < std::ssize(*pixels); ++i)
    (*pixels)[i] = random.below(150) + (i / set.values_per_image() % classes == i % 3 ? 100 : 0);
  set.pixels = {pixels, pixels->data()};
  for (int64_t row = 0; row < count; ++row)
    set.labels.push_back(static_cast<int32_t>(row % classes));

  LabelledData data{set, set, {}, {}, {{0.4, 0.4, 0.4}, {0.25, 0.25, 0.25}}};
  for (int32_t label = 0; label < classes; ++label) {
    data.classes.push_back(std::to_string(label));
    data.superclass.push_back(label / 2);
  }
  return data;
}

SmallRun::SmallRun(const std::string& loss, const std::string& model, Options::Given settings,
                   size_t data_budget) {
  settings.merge(Options::Given{{"loss", {loss}},
                                {"model", {model}},
                                {"size", {"8"}},
                                {"batch", {"8"}},
                                {"epsilon", {"0.2"}},
                                {"precision", {"fp32"}}});
  Options options(settings);
  configuration = std::make_unique<Configuration>(options);
  const Recipe& recipe = configuration->recipe;
  const LabelledData data = generated_data(recipe.batch * 7 / 2, configuration->data.size, 4);
  const ImageSet pool =
      generated_data(recipe.pool_size(data.train.count), data.train.size, 1).train;

  const Problem problem = Problem::of(data);
  network = configuration->make_network(problem);
  if (recipe.needs_baseline)
    baseline = std::make_unique<Network>(model, configuration->model_settings, problem, 1);
  trainer = std::make_unique<Trainer>(
      *network, *configuration->loss,
      TrainingSetup{recipe, data.train, pool, configuration->seed,
                    configuration->compute.step_options(), baseline.get(), data_budget});
  trainer->begin();
}

std::pair<std::vector<double>, std::vector<double>> SmallRun::changes_over(int steps) {
  std::pair changes{flattened(network->weights(), true), flattened(network->weights(), false)};
  for (int step = 0; step < steps; ++step) trainer->advance();
  for (const bool parameters : {true, false}) {
    std::vector<double>& change = parameters ? changes.first : changes.second;
    const std::vector<double> now = flattened(network->weights(), parameters);
    for (size_t i = 0; i < now.size(); ++i) change[i] = now[i] - change[i];
  }
  return changes;
}

}  // namespace unseen::testing

// Each is the hash of a plan for the CPU in fp32, and so the same on every machine.
#include "experiment/sweep/code_hash.h"

#include "base/hash.h"
#include "core/plan/describe.h"
#include "experiment/rehearsal.h"

namespace unseen::sweeps {
namespace {

// A whole step in miniature, late enough for terms that wait to have set in.
Step step_of_loss(const std::string& loss) {
  Options defaults;
  Rehearsal rehearsal(make_loss(loss, defaults));
  rehearsal.run_to(0.5);
  return rehearsal.trainer().full_step();
}

Step step_of_model(const std::string& model) {
  constexpr int64_t kSize = 32;
  const Network network(model, {.image_size = kSize},
                        {.classes = {"a", "b"}, .class_counts = {1, 1}, .image_size = kSize}, 0);
  const Variable images = Variable::zeros({2, kSize, kSize, 3}), logits = Variable::zeros({2, 2});
  Random random(0, "code");
  return Step([&] { logits.assign(network(images, Mode::training(random)).logits); });
}

template <Step (*kRecord)(const std::string&)>
const std::string& hash_once(const std::string& name) {
  static std::map<std::string, std::string> known;
  if (known.contains(name)) return known.at(name);
  const UseDevice use(open_device("cpu"));
  return known[name] = content_hash(describe(kRecord(name).plan()));
}

}  // namespace

std::string loss_code_hash(const std::string& loss) { return hash_once<step_of_loss>(loss); }
std::string model_code_hash(const std::string& model) { return hash_once<step_of_model>(model); }

}  // namespace unseen::sweeps

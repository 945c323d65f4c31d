#include <random>

#include "models/import/foreign_weights.h"
#include "models/network.h"
#include "tests/data/fixtures.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
  return bytes;
}

// What torch.save made, in each of its forms, of {"epoch": 3, "state_dict": {
//   "t": arange(8.0)[2:].view(2, 3).t(), "b": bfloat16([1.5, -2]), "p": Parameter(half([0.25])),
//   "n": tensor(7)}}
const std::string kOldFile = from_hex(
    "80028a0a6cfc9c46f9206aa850192e80024de9032e80027d710028581000000070726f746f636f6c5f7665727369"
    "6f6e71014de903580d0000006c6974746c655f656e6469616e710288580a000000747970655f73697a657371037d"
    "710428580500000073686f727471054b025803000000696e7471064b0458040000006c6f6e6771074b0475752e80"
    "027d710028580500000065706f636871014b03580a00000073746174655f64696374710263636f6c6c656374696f"
    "6e730a4f726465726564446963740a71032952710428580100000074710563746f7263682e5f7574696c730a5f72"
    "656275696c645f74656e736f725f76320a71062828580700000073746f72616765710763746f7263680a466c6f61"
    "7453746f726167650a7108580e000000393436363635393437343738303871095803000000637075710a4b084e74"
    "710b514b024b034b0286710c4b014b0386710d8968032952710e74710f5271105801000000627111680628286807"
    "63746f7263680a42466c6f6174313653746f726167650a7112580e00000039343636363539343734363931327113"
    "680a4b024e747114514b004b028571154b0185711689680329527117747118527119580100000070711a63746f72"
    "63682e5f7574696c730a5f72656275696c645f706172616d657465720a711b68062828680763746f7263680a4861"
    "6c6653746f726167650a711c580e0000003934363636343737343131393336711d680a4b014e74711e514b004b01"
    "85711f4b01857120896803295271217471225271238868032952712487712552712658010000006e712768062828"
    "680763746f7263680a4c6f6e6753746f726167650a7128580e00000039343636363539343734363436347129680a"
    "4b014e74712a514b0029298968032952712b74712c52712d75752e80025d710028580e0000003934363636343737"
    "3431313933367101580e00000039343636363539343734363436347102580e000000393436363635393437343639"
    "31327103580e00000039343636363539343734373830387104652e01000000000000000034010000000000000007"
    "000000000000000200000000000000c03f00c00800000000000000000000000000803f0000004000004040000080"
    "400000a0400000c0400000e040");
const fixtures::Files kZipEntries{
    {"archive/data.pkl", from_hex("80027d710028580500000065706f636871014b03580a00000073746174655f64"
                                  "696374710263636f6c6c65637469"
                                  "6f6e730a4f726465726564446963740a71032952710428580100000074710563"
                                  "746f7263682e5f7574696c730a5f"
                                  "72656275696c645f74656e736f725f76320a71062828580700000073746f7261"
                                  "6765710763746f7263680a466c6f"
                                  "617453746f726167650a710858010000003071095803000000637075710a4b08"
                                  "74710b514b024b034b0286710c4b"
                                  "014b0386710d8968032952710e74710f52711058010000006271116806282868"
                                  "0763746f7263680a42466c6f6174"
                                  "313653746f726167650a71125801000000317113680a4b02747114514b004b02"
                                  "8571154b01857116896803295271"
                                  "17747118527119580100000070711a63746f7263682e5f7574696c730a5f7265"
                                  "6275696c645f706172616d657465"
                                  "720a711b68062828680763746f7263680a48616c6653746f726167650a711c58"
                                  "0100000032711d680a4b0174711e"
                                  "514b004b0185711f4b0185712089680329527121747122527123886803295271"
                                  "2487712552712658010000006e71"
                                  "2768062828680763746f7263680a4c6f6e6753746f726167650a712858010000"
                                  "00337129680a4b0174712a514b00"
                                  "29298968032952712b74712c52712d75752e")},
    {"archive/data/0",
     from_hex("000000000000803f0000004000004040000080400000a0400000c0400000e040")},
    {"archive/data/1", from_hex("c03f00c0")},
    {"archive/data/2", from_hex("0034")},
    {"archive/data/3", from_hex("0700000000000000")},
};

TEST(TorchCheckpoint, BothFormsGiveViewsAndEveryPrecision) {
  const ScratchDir dir;
  write_file(dir / "old.pt", kOldFile);
  fixtures::write_archive(dir / "new.zip", kZipEntries);
  for (const char* name : {"old.pt", "new.zip"}) {
    const StateDict arrays = read_foreign_weights(dir / name);
    ASSERT_EQ(arrays.size(), 4U) << name;
    EXPECT_EQ(arrays.at("state_dict.t").shape, (Shape{3, 2}));
    EXPECT_THAT(arrays.at("state_dict.t").values(), ::testing::ElementsAre(2, 5, 3, 6, 4, 7));
    EXPECT_THAT(arrays.at("state_dict.b").values(), ::testing::ElementsAre(1.5, -2));
    EXPECT_THAT(arrays.at("state_dict.p").values(), ::testing::ElementsAre(0.25));
    EXPECT_THAT(arrays.at("state_dict.n").values(), ::testing::ElementsAre(7));
  }
}

TEST(TorchCheckpoint, ACallInThePickleIsOnlyData) {
  const ScratchDir dir;
  const std::string folder = dir / "made";
  fixtures::write_archive(dir / "call.zip", {{"a/data.pkl",
                                              "\x80\x02"
                                              "cos\nmkdir\n\x8c" +
                                                  std::string(1, static_cast<char>(folder.size())) +
                                                  folder + "\x85R."}});
  EXPECT_TRUE(read_foreign_weights(dir / "call.zip").empty());
  EXPECT_FALSE(exists(Path(folder)));
}

TEST(TorchCheckpoint, DamageIsRefusedByName) {
  const ScratchDir dir;
  const auto refusal = [&](const char* name) {
    return error_of([&] { read_foreign_weights(dir / name); });
  };
  fixtures::Files entries = kZipEntries;
  entries.at("archive/data/0").resize(28);
  fixtures::write_archive(dir / "short.zip", entries);
  EXPECT_THAT(refusal("short.zip"), HasSubstr("short.zip: a tensor of shape [3, 2] lies outside"));

  std::mt19937 random(1);
  for (size_t length = 0; length < kOldFile.size(); length += 23) {
    write_file(dir / "cut.pt", kOldFile.substr(0, length));
    EXPECT_THAT(refusal("cut.pt"), HasSubstr("cut.pt")) << length;
    std::string changed = kOldFile;
    changed[length] = static_cast<char>(random());
    write_file(dir / "changed.pt", changed);
    EXPECT_THAT(refusal("changed.pt"), ::testing::AnyOf("no error", HasSubstr("changed.pt")));
  }
}

// The names of a ResNet's first layers, with no more than a number behind each.
struct Miniature {
  Weights weights;

  explicit Miniature(uint64_t seed) : weights(seed) {
    const Scope top(weights);
    const ConvNorm stem(top / "conv1", top / "bn1", 1, 2);
    const ConvNorm first(top / "layer1" / 0 / "conv1", top / "layer1" / 0 / "bn1", 2, 2);
    const ConvNorm shortcut(top / "layer1" / 0 / "shortcut", 2, 2);
    const Linear last(top / "fc", 2, 3);
  }

  std::string bytes() const { return encode_safetensors({to_state_dict(weights)}); }
};

StateDict renamed(const StateDict& arrays, const std::string& prefix, const std::string& ours = "",
                  const std::string& theirs = "") {
  StateDict result;
  for (const auto& [old_name, array] : arrays) {
    std::string name = old_name;
    if (const size_t at = name.find(ours); at != std::string::npos)
      name.replace(at, ours.size(), theirs);
    result[prefix + name] = array;
  }
  return result;
}

TEST(ForeignWeights, AreFoundUnderOtherProjectsNames) {
  const Miniature trained(1);
  const StateDict ours = to_state_dict(trained.weights);
  StateDict with_average = renamed(ours, "model."), without_counters = ours;
  with_average.merge(renamed(to_state_dict(Miniature(3).weights), "ema."));
  with_average["optimizer.state.0.momentum_buffer"] = ours.at("fc.bias");
  std::erase_if(without_counters,
                [](const auto& entry) { return entry.first.ends_with("tracked"); });
  for (const StateDict& arrays :
       {renamed(ours, "state_dict.module.", "shortcut", "downsample"),
        renamed(ours, "net._orig_mod.", "fc.", "linear."), with_average, without_counters}) {
    const Miniature fresh(2);
    import_weights(fresh.weights, arrays, "file");
    EXPECT_TRUE(fresh.bytes() == trained.bytes()) << arrays.begin()->first;
  }
}

TEST(ForeignWeights, WhatDoesNotFitIsNamedAndChangesNothing) {
  const StateDict whole = to_state_dict(Miniature(1).weights);
  StateDict missing = whole, misshaped = whole, deeper = whole, twice = renamed(whole, "student.");
  missing.erase("bn1.running_var");
  misshaped["fc.bias"] = whole.at("bn1.bias");
  deeper["layer1.1.conv1.weight"] = whole.at("conv1.weight");
  twice.merge(renamed(whole, "teacher."));

  const Miniature fresh(2);
  const auto refusal = [&](const StateDict& arrays, const Words& untouched = {}) {
    return error_of([&] { import_weights(fresh.weights, arrays, "file", untouched); });
  };
  EXPECT_THAT(refusal(missing), HasSubstr("bn1.running_var is missing"));
  EXPECT_THAT(refusal(misshaped), HasSubstr("fc.bias is [2], not [3]"));
  EXPECT_THAT(refusal(deeper), HasSubstr("has no layer1.1.conv1.weight"));
  EXPECT_THAT(refusal(twice), HasSubstr("'student.' and 'teacher.'"));
  EXPECT_TRUE(fresh.bytes() == Miniature(2).bytes());
  EXPECT_EQ(refusal(misshaped, {"fc"}), "no error");
}

}  // namespace
}  // namespace unseen::testing

// Finished runs, opened again by other commands.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "data/npy.h"
#include "tests/experiment/tiny_runs.h"

namespace unseen::testing {
namespace {

struct StoredRuns : TinyRuns {
  void put_greys(const Path& folder, int first) const {
    for (int grey = first; grey < first + 20; ++grey)
      write_file(dir / folder / fmt::format("{}.ppm", grey),
                 "P6 1 1 255\n" + std::string(3, static_cast<char>(grey)));
  }

  Json evaluate(const Words& flags) const {
    const Outcome outcome =
        run_unseen(joined({"evaluate", dir / "run", "--json", "--detectors=knn"}, flags));
    require(outcome.status == 0, "{}", outcome.err);
    return Json::parse(outcome.out);
  }
};

TEST_F(StoredRuns, OnlySeedsAreAveraged) {
  train("first", {"--epochs=1"});
  train("second", {"--epochs=1", "--seed=1"});
  train("other", {"--epochs=1", "--seed=2", "--alpha=0.5"});
  EXPECT_THAT(run_unseen({"evaluate", dir / "first", dir / "second", "--detectors=own"}).out,
              HasSubstr("over 2 seeds"));
  EXPECT_THAT(run_unseen({"evaluate", dir / "first", dir / "other", "--detectors=own"}).err,
              HasSubstr("alpha: 0.2 there, 0.5 here"));
}

TEST_F(StoredRuns, ARerunIsNoSecondSeed) {
  train("all/first", {"--epochs=1"});
  train("all/again", {"--epochs=1"});
  const Outcome outcome = run_unseen({"report", dir / "all"});
  EXPECT_THAT(outcome.out, HasSubstr("1 of 1 results")) << outcome.err;
}

TEST_F(StoredRuns, PathsLeadFromWhereItWasTrainedAndSkippedFilesAreRecorded) {
  put_greys("greys", 0);
  write_file(dir / "greys/cut.ppm", "P6 9 9 255\n");
  const Words flags{"--epochs=1", "--ood=./greys", "--skip-bad"};
  ASSERT_EQ(run_program(joined({"env", "-C", dir.path()}, command("run", flags))).status, 0);
  for (const Json& record : {result("run"), evaluate({})}) {
    EXPECT_EQ(record["ood"]["greys"]["ood_count"], 20);
    EXPECT_THAT(record["skipped"].dump(), HasSubstr("cut.ppm"));
  }
}

TEST_F(StoredRuns, ATuningSetIsKnownByItsPixelsAndExportsStayInLine) {
  put_greys("a/ood", 0);
  put_greys("b/ood", 50);
  train("run", {"--epochs=1"});
  const auto tested_after_tuning_on = [&](const char* set) {
    return evaluate({"--ood", dir / "a/ood", "--export", dir / "arrays", "--tune", "--tune-ood",
                     dir / set})["ood"]["ood"]["ood_count"];
  };
  EXPECT_EQ(tested_after_tuning_on("a/ood"), 18);
  EXPECT_EQ(read_npy(dir / "arrays/ood.rows.npy").shape.at(0), 18);
  EXPECT_EQ(tested_after_tuning_on("b/ood"), 20);
  EXPECT_FALSE(exists(dir / "arrays/ood.rows.npy"));
}

}  // namespace
}  // namespace unseen::testing

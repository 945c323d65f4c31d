#include "apps/command.h"
#include "tests/support/support.h"

namespace unseen::testing {
namespace {

using ::testing::AllOf;
using ::testing::Not;

TEST(Commands, EachHasHelpWithAnExampleOfItself) {
  const std::string overview = run_unseen({"--help"}).out;
  for (const std::string& name : Registry<CommandEntry>::names()) {
    const size_t space = name.find(' ');
    Words words{name.substr(0, space), "--help"};
    if (space != std::string::npos) words.insert(words.begin() + 1, name.substr(space + 1));
    const Outcome help = run_unseen(words);
    EXPECT_EQ(help.status, 0) << name;
    EXPECT_THAT(help.out, AllOf(HasSubstr("Example: unseen " + name), Not(HasSubstr("\033"))));
    EXPECT_EQ(help.err, "") << name;
    EXPECT_THAT(overview, HasSubstr("  " + name + " "));
  }
}

TEST(Doctor, ShowsWhatItFindsAndPasses) {
  const ScratchDir data;
  write_file(data / "textures/dot.ppm", "P6 1 1 255 abc");
  const Outcome outcome = run_unseen({"doctor", "--data-dir", data.path()});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("textures"), HasSubstr("ok     fp32 gradients")));
}

TEST(Doctor, FailsWhenAGpuIsDemandedAndThereIsNone) {
  const Outcome outcome = run_program(
      {"env", "CUDA_VISIBLE_DEVICES=", unseen_executable(), "doctor", "--gpu", "--no-self-check"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("there is no GPU"));
}

}  // namespace
}  // namespace unseen::testing

#include "base/table.h"

#include "tests/support/support.h"

namespace unseen::testing {
namespace {

Table results() {
  return {{"set", "AUROC", "n"},
          {{"svhn", Cell(91.256, 2, 0.13), Cell(26032, 0)}, {"写真", Cell(-7.0)}},
          {"Two sets."}};
}

TEST(Table, TextAlignsNumbersRightAndCountsWideLetters) {
  EXPECT_EQ(results().text(),
            "set          AUROC      n\n"
            "svhn  91.26 ± 0.13  26032\n"
            "写真         -7.00\n"
            "Two sets.\n");
}

TEST(Table, Markdown) {
  EXPECT_EQ(results().markdown(),
            "| set  |        AUROC |     n |\n"
            "| ---- | -----------: | ----: |\n"
            "| svhn | 91.26 ± 0.13 | 26032 |\n"
            "| 写真 |        -7.00 |       |\n"
            "\nTwo sets.\n");
}

TEST(Table, CsvKeepsNumbersAsNumbers) {
  EXPECT_EQ(results().csv(), "set,AUROC,AUROC spread,n\nsvhn,91.26,0.13,26032\n写真,-7.00,,\n");
}

TEST(Table, LatexAndJson) {
  EXPECT_THAT(results().latex(), HasSubstr("{lrr}"));
  EXPECT_THAT(results().latex(), HasSubstr("svhn & 91.26 $\\pm$ 0.13 & 26032 \\\\\n"));
  EXPECT_THAT(results().render("json"), HasSubstr("\"value\": 91.256"));
  EXPECT_THAT(results().render("json"), HasSubstr("null"));
  EXPECT_THAT(error_of([] { results().render("cvs"); }), HasSubstr("unknown format"));
}

TEST(Table, NamesStayText) {
  EXPECT_EQ(escape_csv("=SUM(A1)"), "'=SUM(A1)");
  EXPECT_EQ(escape_csv(" -a,\"b\""), "\"' -a,\"\"b\"\"\"");
  EXPECT_EQ(escape_csv("a-b"), "a-b");
  EXPECT_EQ(escape_markdown("a|<b>\n*"), "a\\|\\<b\\> \\*");
  EXPECT_EQ(escape_latex("[5%_\\x{}"), "{[}5\\%\\_\\textbackslash{}x\\{\\}");
  EXPECT_EQ(printable("a\033[2J\r"), "a [2J ");
  const Table latin1{{"file"}, {{"caf\xe9"}}};
  EXPECT_THAT(latin1.render("json"), HasSubstr("caf\uFFFD"));
  EXPECT_EQ(latin1.text(), "file\ncaf\xe9\n");
}

}  // namespace
}  // namespace unseen::testing

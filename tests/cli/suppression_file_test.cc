#include "common/formats/suppression_file.h"

#include <gmock/gmock.h>

namespace wavegate::cli {
namespace {

using ::testing::HasSubstr;

std::string Refusal(const std::string& text) {
  return std::string(formats::ParseSuppressions("s", text).status().message());
}

TEST(SuppressionFile, ReadsEveryField) {
  const auto entries =
      formats::ParseSuppressions("s",
                                 "version: 1\r\nsuppressions:\r\n"
                                 "  - fingerprint: 0012E5\r\n    reason: >\r\n      two\r\n      lines\r\n"
                                 "  - {kernel: 'Cijk_*', kind: wait-states, reason: known}\r\n");
  ASSERT_TRUE(entries.ok()) << entries.status();
  ASSERT_EQ(entries->size(), 2);
  EXPECT_EQ((*entries)[0].fingerprint(), "0012e5");
  EXPECT_EQ((*entries)[0].reason(), "two lines");
  EXPECT_EQ((*entries)[1].kernel(), "Cijk_*");
  EXPECT_EQ((*entries)[1].kind(), "wait-states");
}

TEST(SuppressionFile, MayBeEmptied) {
  for (const char* text : {"version: 1\n", "version: 1\nsuppressions:\n", "version: 1\nsuppressions: []\n"}) {
    const auto entries = formats::ParseSuppressions("s", text);
    EXPECT_TRUE(entries.ok() && entries->empty()) << text;
  }
}

TEST(SuppressionFile, RefusalsNameTheLine) {
  const std::string head = "version: 1\nsuppressions:\n";
  EXPECT_THAT(Refusal(""), HasSubstr("s:1: a suppression file starts with"));
  EXPECT_THAT(Refusal("suppressions: []\n"), HasSubstr(R"(starts with "version: 1")"));
  EXPECT_THAT(Refusal("version: 2\n"), HasSubstr(R"(unknown version "2")"));
  EXPECT_THAT(Refusal(head + "  - kernel: k\n"), HasSubstr(R"(s:3: the entry needs the key "reason")"));
  EXPECT_THAT(Refusal(head + "  - {kind: lds-race, reason: r}\n"), HasSubstr("'fingerprint' or a 'kernel'"));
  EXPECT_THAT(Refusal(head + "  - reason: r\n    kernal: k\n"), HasSubstr(R"(s:4: unknown key "kernal")"));
  EXPECT_THAT(Refusal(head + "  - {kernel: a, kernel: b, reason: r}\n"), HasSubstr(R"("kernel" twice)"));
  EXPECT_THAT(Refusal(head + "  - {kernel: k, fingerprint: [a], reason: r}\n"),
              HasSubstr("'fingerprint' needs"));
  EXPECT_THAT(Refusal(head + "  - {kernel: k\n"), HasSubstr("s:4:"));
}

}  // namespace
}  // namespace wavegate::cli

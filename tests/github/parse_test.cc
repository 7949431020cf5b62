#include <gmock/gmock.h>

#include "server/github/parse/config.h"
#include "server/github/parse/paths.h"
#include "server/github/parse/webhook.h"

namespace wavegate::github {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Webhook, AcceptsGitHubsOwnTestVector) {
  const std::string signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  EXPECT_TRUE(IsSigned("Hello, World!", signature, "It's a Secret to Everybody"));
  EXPECT_FALSE(IsSigned("Hello, World?", signature, "It's a Secret to Everybody"));
}

absl::StatusOr<bot::Event> Comment(const std::string& body, const std::string& repository = "o/r") {
  return ParseWebhook("issue_comment", R"({"action": "created", "repository": {"full_name": ")" + repository +
                                           R"("}, "issue": {"number": 7, "pull_request": {"url": "u"}},
      "comment": {"id": 5000000000, "user": {"login": "u"}, "body": ")" +
                                           body + R"("}, "x": [[1], null, {}]})");
}

TEST(Webhook, FindsACommandOnlyAtTheStartOfALineOfProse) {
  EXPECT_EQ(Comment(R"(\ud83d\ude00\r\n  !Verify gfx942\r\nThanks)")->arguments(), " gfx942");
  EXPECT_EQ(Comment("!verify")->comment(), 5'000'000'000);
  for (const char* body : {"!verifying", "try !verify", "> !verify", R"(```\n!verify\n```)",
                           R"(<!-- wavegate verdict -->\n!verify)"}) {
    EXPECT_EQ(Comment(body)->kind(), bot::Event::IGNORED) << body;
  }
}

TEST(Webhook, RefusesNamesThatWouldBendAPathOfTheApi) {
  for (const char* name : {"o/..", "o/r/x", "o/r?x", "o", ""})
    EXPECT_FALSE(Comment("!verify", name).ok()) << name;
}

TEST(Webhook, RefusesJsonThatIsNestedWithoutEnd) {
  EXPECT_FALSE(ParseWebhook("push", "{\"x\":" + std::string(100'000, '[')).ok());
}

TEST(Command, TellsTargetsShapesAndKernelsApart) {
  const auto selection =
      ParseCommand(" GFX942,gfx90a:xnack- 8×16×32 `Cijk_*` —kernel 3d\\_conv shapes=1x2x3x4");
  ASSERT_TRUE(selection.ok()) << selection.status();
  EXPECT_THAT(selection->targets(), ElementsAre("gfx942", "gfx90a:xnack-"));
  EXPECT_THAT(selection->kernels(), ElementsAre("Cijk_*", "3d_conv"));
  ASSERT_EQ(selection->shapes_size(), 2);
  EXPECT_EQ(selection->shapes(0).k(), 32);
  EXPECT_EQ(selection->shapes(1).batch(), 4);
  for (const char* bad : {"--shape", "--colour red", "--target mi300", "8x8", "--"})
    EXPECT_FALSE(ParseCommand(bad).ok()) << bad;
}

bool Selects(const std::vector<std::string>& globs, const std::string& path) {
  return Matches({globs.begin(), globs.end()}, path);
}

TEST(Paths, GlobsMatchFromTheRoot) {
  EXPECT_TRUE(Selects({"a/**/*.s"}, "a/k.s"));
  EXPECT_TRUE(Selects({"a/**/*.s"}, "a/b/c/k.s"));
  EXPECT_TRUE(Selects({"a/*"}, "a/b/k.s"));
  EXPECT_TRUE(Selects({"a", "!a/b", "a/b/k.s"}, "a/b/k.s"));
  EXPECT_FALSE(Selects({"a", "!a/b"}, "a/b/k.s"));
  EXPECT_FALSE(Selects({"a"}, "ab/k.s"));
  EXPECT_FALSE(Selects({"*.s"}, "a/k.s"));
}

TEST(Config, ReadsAFileAsWindowsSavesIt) {
  const auto config = ParseConfig(
      "\xEF\xBB\xBFversion: 1\r\nmode: Advisory\r\npaths: /kernels/\r\nshapes:\r\n- 1x2x3\r\n"
      "overrides:\r\n- paths: ./kernels/a\r\n  targets: gfx950\r\n");
  ASSERT_TRUE(config.ok()) << config.status();
  EXPECT_TRUE(config->advisory());
  EXPECT_THAT(config->paths(), ElementsAre("kernels"));
  EXPECT_THAT(SelectionFor(*config, "kernels/a/k.s").targets(), ElementsAre("gfx950"));
  EXPECT_EQ(SelectionFor(*config, "kernels/a/k.s").shapes_size(), 1);
  EXPECT_EQ(SelectionFor(*config, "kernels/b/k.s").targets_size(), 0);
}

TEST(Config, NamesTheLineAndTheCauseOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"path: a", R"(2: unknown key "path")"},
      {"mode: block", R"(2: unknown mode "block"; the choices are blocking, advisory)"},
      {"mode: advisory\nmode: blocking", R"(3: the file has the key "mode" twice)"},
      {"paths:\n- a\n- !a/b", "4: put a value that starts with ! in quotes"},
      {"paths:\n- **/*.s", "3: this is not YAML"},
      {"mode: advisory\n---\n,", "4: this is not YAML (a stray comma)"},
      {"paths: [*.s]", "put a glob in quotes"},
      {"paths: a, b", "2: 'a, b' is one path"},
      {"paths: ['!a']", "2: 'paths' starts with an exclusion"},
      {"paths: a\\b", "2: 'a\\b' has a backslash"},
      {"paths: 'a/*.{s,co}'", "has braces"},
      {"paths: ../a", "leads out of the repository"},
      {"paths:\nmode: advisory", "2: 'paths' has no value"},
      {"include: [a/*]", "2: 'include' takes no glob"},
      {"targets: [mi300]", "2: 'mi300' is no target"},
      {"shapes:\n- 1x2x3\n- 1x2", "4: the shape '1x2'"},
      {"artifacts: {workflow: Build, paths: a}", "2: 'workflow' must be the name of its file"},
      {"overrides:\n- paths: a\n  shape: 1x2x3", R"(4: unknown key "shape")"},
      {"suppressions:\n- kernel: k", R"(3: the entry needs the key "reason")"},
  };
  for (const auto& [text, cause] : mistakes)
    EXPECT_THAT(std::string(ParseConfig("version: 1\n" + text).status().message()), HasSubstr(cause));
}

TEST(Config, RefusesAliasesThatMultiply) {
  std::string list = "a";
  std::string uses;
  for (int i = 0; i < 200; ++i) {
    list += ", a";
    uses += "- {paths: *all}\n";
  }
  const auto config = ParseConfig("version: 1\npaths: &all [" + list + "]\noverrides:\n" + uses);
  EXPECT_THAT(std::string(config.status().message()), HasSubstr("more than 10000 values"));
}

}  // namespace
}  // namespace wavegate::github

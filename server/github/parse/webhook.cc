#include "server/github/parse/webhook.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/formats/shape.h"
#include "server/github/parse/config.h"
#include "server/github/parse/json.h"

namespace wavegate::github {
namespace {

using bot::Event;

constexpr absl::string_view kCommand = "!verify";
constexpr std::string_view kQueuePrefix = "refs/heads/gh-readonly-queue/";
constexpr size_t kMostWords = 100;

// The rest of the first line that starts with the command. A quotation or a block of code gives none.
std::optional<std::string> FindCommand(const std::string& comment) {
  bool in_code = false;
  for (absl::string_view line : absl::StrSplit(comment, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (absl::StartsWith(line, "```") || absl::StartsWith(line, "~~~")) in_code = !in_code;
    if (in_code || !absl::StartsWithIgnoreCase(line, kCommand)) continue;
    line.remove_prefix(kCommand.size());
    if (line.empty() || absl::ascii_isspace(line.front()) || absl::StartsWith(line, "\u00a0"))
      return std::string(line);
  }
  return std::nullopt;
}

void ReadComment(const gh::Webhook& payload, Event& event) {
  const gh::Comment& comment = payload.comment();
  const std::optional<std::string> arguments = FindCommand(comment.body());
  // With a token, the bot is a user too.
  if (!arguments || comment.body().starts_with("<!-- wavegate ") || !payload.issue().has_pull_request() ||
      comment.user().type() == "Bot")
    return;
  event.set_kind(Event::COMMAND);
  event.set_pull_request(payload.issue().number());
  event.set_comment(comment.id());
  event.set_user(comment.user().login());
  event.set_arguments(*arguments);
}

void ReadWorkflow(const gh::Webhook& payload, Event& event) {
  const gh::WorkflowRun& run = payload.workflow_run();
  event.set_kind(Event::WORKFLOW_ENDED);
  event.set_commit(run.head_sha());
  const std::string path = run.path().substr(0, run.path().find('@'));
  event.set_workflow(path.substr(path.rfind('/') + 1));
  // A fork's branch may have the same name, but its pushes run no workflow here.
  if (run.event() == "push" && run.head_branch() == payload.repository().default_branch())
    event.set_branch(run.head_branch());
}

void Classify(const std::string& name, const gh::Webhook& payload, Event& event) {
  if (name == "pull_request") {
    if (payload.action() == "edited" && !payload.changes().has_base()) return;
    event.set_kind(payload.action() == "closed" ? Event::PULL_CLOSED : Event::PULL_CHANGED);
    event.set_pull_request(payload.pull_request().number());
    event.set_commit(payload.pull_request().head().sha());
  } else if (name == "issue_comment") {
    ReadComment(payload, event);
  } else if (name == "workflow_run") {
    ReadWorkflow(payload, event);
  } else if (name == "merge_group") {
    event.set_kind(Event::QUEUED_FOR_MERGE);
    event.set_commit(payload.merge_group().head_sha());
    event.set_queue_branch(std::string(absl::StripPrefix(payload.merge_group().base_ref(), "refs/heads/")));
  } else if (name == "push" && payload.ref().starts_with(kQueuePrefix)) {
    // Only an app gets merge_group, and only with a permission for it. The queue's branch is
    // BASE/pr-NUMBER-SHA.
    if (payload.deleted()) return;
    const std::string branch = payload.ref().substr(kQueuePrefix.size());
    event.set_kind(Event::QUEUED_FOR_MERGE);
    event.set_commit(payload.after());
    event.set_queue_branch(branch.substr(0, branch.rfind('/')));
  } else if (name == "push") {
    if (payload.deleted() || payload.ref() != "refs/heads/" + payload.repository().default_branch()) return;
    event.set_kind(Event::PUSHED);
    event.set_commit(payload.after());
    event.set_branch(payload.repository().default_branch());
  } else if (name == "check_suite" || payload.check_run().name() == kCheckName) {
    event.set_kind(Event::RERUN);
    event.set_commit((name == "check_suite" ? payload.check_suite() : payload.check_run()).head_sha());
  }
}

absl::Status AddWord(const std::string& option, const std::string& word, bot::Selection& selection) {
  if (option == "shape" || (option.empty() && absl::ascii_isdigit(word.front()))) {
    const absl::StatusOr<v1::Shape> shape = formats::ParseShape(word);
    if (!shape.ok()) return absl::InvalidArgumentError(absl::StrCat(word, ": ", shape.status().message()));
    *selection.add_shapes() = *shape;
  } else if (option == "target" || (option.empty() && IsTarget(absl::AsciiStrToLower(word)))) {
    if (!IsTarget(absl::AsciiStrToLower(word)))
      return absl::InvalidArgumentError(word + " is no target such as gfx942");
    selection.add_targets(absl::AsciiStrToLower(word));
  } else {
    selection.add_kernels(word);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> OptionNamed(const std::string& word) {
  std::string name = absl::AsciiStrToLower(word.substr(std::min(word.find_first_not_of('-'), word.size())));
  if (name.ends_with('s')) name.pop_back();
  if (name == "arch") return "target";
  if (name == "target" || name == "kernel" || name == "shape") return name;
  return absl::InvalidArgumentError(word + " is not one of the options target, kernel and shape");
}

}  // namespace

bool IsSigned(std::string_view body, std::string_view signature, std::string_view secret) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
           reinterpret_cast<const unsigned char*>(body.data()), body.size(), digest.data(),
           &size) == nullptr) {
    return false;
  }
  const std::string expected =
      "sha256=" + absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), size});
  return signature.size() == expected.size() &&
         CRYPTO_memcmp(signature.data(), expected.data(), expected.size()) == 0;
}

bool MayMatter(const std::string& event, const std::string& action) {
  static const std::set<std::string> kTriggers = {
      "pull_request opened",     "pull_request reopened",       "pull_request synchronize",
      "pull_request edited",     "issue_comment created",       "check_run rerequested",
      "check_suite rerequested", "workflow_run completed",      "push ",
      "pull_request closed",     "merge_group checks_requested"};
  return kTriggers.contains(event + " " + action);
}

absl::StatusOr<Event> ParseWebhook(const std::string& event, std::string_view body) {
  if (body.starts_with("payload="))
    return absl::InvalidArgumentError("set the webhook's content type to application/json");
  // Other events give some of these names to fields of other types.
  static const std::set<std::string> kEvents = {"pull_request", "issue_comment", "check_run",  "check_suite",
                                                "workflow_run", "push",          "merge_group"};
  if (!kEvents.contains(event)) return Event();
  gh::Webhook payload;
  WAVEGATE_RETURN_IF_ERROR(ReadJson(body, payload));
  return ReadEvent(event, payload);
}

absl::StatusOr<Event> ReadEvent(const std::string& event, const gh::Webhook& payload) {
  Event read;
  if (MayMatter(event, payload.action())) Classify(event, payload, read);
  if (read.kind() == Event::IGNORED) return read;
  read.set_repository(payload.repository().full_name());
  const bool names_pull = read.kind() == Event::PULL_CHANGED || read.kind() == Event::PULL_CLOSED ||
                          read.kind() == Event::COMMAND;
  if (!IsRepositoryName(read.repository()) || (names_pull && read.pull_request() <= 0) ||
      (read.kind() == Event::COMMAND ? read.user().empty() : !IsSha(read.commit()))) {
    return absl::InvalidArgumentError("the event lacks its repository, pull request, commit or user");
  }
  return read;
}

absl::StatusOr<bot::Selection> ParseCommand(const std::string& arguments) {
  // Editors turn "--" into a dash, and people put globs into code so that their stars show.
  const std::string plain = absl::StrReplaceAll(arguments, {{"\u00a0", " "},
                                                            {"\u2014", "--"},
                                                            {"\u2013", "--"},
                                                            {"`", ""},
                                                            {"\"", ""},
                                                            {"'", ""},
                                                            {"\u201c", ""},
                                                            {"\u201d", ""},
                                                            {"\\*", "*"},
                                                            {"\\_", "_"}});
  const std::vector<std::string> words = absl::StrSplit(plain, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  bot::Selection selection;
  size_t count = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string option;
    std::string values = words[i];
    if (const size_t equals = values.find('='); equals != std::string::npos || values.starts_with('-')) {
      WAVEGATE_ASSIGN_OR_RETURN(option, OptionNamed(values.substr(0, equals)));
      values = equals != std::string::npos ? values.substr(equals + 1) : ++i < words.size() ? words[i] : "";
      if (values.empty()) return absl::InvalidArgumentError("the option " + option + " needs a value");
    }
    for (const absl::string_view word : absl::StrSplit(values, ',', absl::SkipEmpty())) {
      if (++count > kMostWords)
        return absl::InvalidArgumentError(absl::StrCat("it takes at most ", kMostWords, " values"));
      WAVEGATE_RETURN_IF_ERROR(AddWord(option, std::string(word), selection));
    }
  }
  return selection;
}

}  // namespace wavegate::github

#include "server/github/wording/check_run.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "common/report/advice.h"
#include "common/report/wording.h"
#include "server/github/parse/webhook.h"

namespace wavegate::github {
namespace {

// Each 50 take a write.
constexpr int kMostAnnotations = 200;
constexpr size_t kLongestTitle = 255;
constexpr size_t kLongestLine = 1000;
constexpr size_t kLongestStatus = 140;

gh::CheckRun Check(const bot::Run& run, const std::string& conclusion, const std::string& title,
                   const std::string& summary) {
  gh::CheckRun check;
  check.set_name(kCheckName);
  check.set_head_sha(run.commit());
  check.set_external_id(run.id());
  check.set_status(conclusion.empty() ? "in_progress" : "completed");
  check.set_conclusion(conclusion);
  check.mutable_output()->set_title(title);
  check.mutable_output()->set_summary(summary);
  return check;
}

// GitHub shows an annotation's message as plain text.
std::string MessageOf(const v1::Finding& finding) {
  const auto line = [](const std::string& text) {
    return Clip(report::Printable(text), kLongestLine) + "\n";
  };
  std::string message = line(finding.message());
  if (finding.has_producer())
    message += line("Producer: " + report::PlaceText(finding.producer()) + ", " + finding.producer().text());
  if (const std::string fix = report::AdviceText(finding); !fix.empty()) message += line("Fix: " + fix);
  return message + "Cause: " + finding.cause() + "\nFingerprint: " + finding.fingerprint();
}

void Annotate(const Outcome& outcome, gh::CheckRun::Output& output) {
  std::set<std::string> seen;
  std::set<std::pair<const v1::KernelChange*, uint32_t>> edits;
  for (const News& news : NewsOf(outcome)) {
    if (!news.is_new || output.annotations_size() == kMostAnnotations) break;
    const v1::Finding& finding = *news.finding;
    if (finding.has_remedy() && !edits.emplace(news.kernel, finding.remedy().number()).second) continue;
    const v1::Location& at = finding.consumer();
    const std::string path = SourcePath(news.part->part, news.kernel->after().file(), at.file());
    // Several targets, or several sources that include one file, find the same thing there.
    if (path.empty() || at.line() == 0 ||
        !seen.insert(absl::StrCat(path, "\n", at.line(), "\n", finding.fingerprint())).second) {
      continue;
    }
    gh::Annotation& annotation = *output.add_annotations();
    annotation.set_path(path);
    annotation.set_start_line(static_cast<int32_t>(at.line()));
    annotation.set_end_line(annotation.start_line());
    annotation.set_annotation_level(finding.severity() >= outcome.run.config().fail_on() ? "failure"
                                                                                         : "warning");
    annotation.set_title(Clip(
        report::Printable(finding.kind() + " in " + news.kernel->after().kernel().name()), kLongestTitle));
    annotation.set_message(MessageOf(finding));
  }
}

}  // namespace

gh::CheckRun OpenedCheck(const bot::Run& run) {
  return Check(run, "", "checking", "The kernels of this commit are being checked.");
}

gh::CheckRun SupersededCheck(const bot::Run& run) {
  return Check(run, "cancelled", "superseded", "A newer run took the place of this one.");
}

gh::CheckRun FinalCheck(const Outcome& outcome, const std::string& summary) {
  const Standing standing = StandingOf(outcome);
  // Branch protection lets "neutral" pass, so a blocking check that is in doubt has to fail.
  const char* conclusion = standing <= Standing::kClean      ? "success"
                           : standing == Standing::kWaiting  ? ""
                           : outcome.run.config().advisory() ? "neutral"
                                                             : "failure";
  gh::CheckRun check = Check(outcome.run, conclusion, Headline(outcome), summary);
  if (!outcome.parts.empty()) check.set_details_url(PageOf(outcome, outcome.parts.front().part));
  Annotate(outcome, *check.mutable_output());
  return check;
}

gh::CheckRun FailedAlongWith(gh::CheckRun check, const bot::Run& other) {
  const std::string cause = absl::StrCat("#", other.pull_request(), ", which has the same head");
  check.set_conclusion("failure");
  check.mutable_output()->set_summary(
      absl::StrCat("A check belongs to a commit, so this one fails along with that of ", cause,
                   ". Close that pull request, or give one of them another commit. Each has a comment with "
                   "its own verdict."));
  check.mutable_output()->set_title(absl::StrCat(other.check().output().title(), " in ", cause));
  return check;
}

gh::Status StatusOf(const gh::CheckRun& check) {
  const std::string& conclusion = check.conclusion();
  gh::Status status;
  status.set_context(kCheckName);
  status.set_state(conclusion.empty() ? "pending" : conclusion == "failure" ? "failure" : "success");
  status.set_description(
      Clip((conclusion == "neutral" ? "advisory: " : "") + check.output().title(), kLongestStatus));
  status.set_target_url(check.details_url());
  return status;
}

}  // namespace wavegate::github

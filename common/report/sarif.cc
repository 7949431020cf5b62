#include "common/report/sarif.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/base/crypto.h"
#include "common/kinds/finding_kinds.h"
#include "common/report/assemble.h"
#include "common/report/kind_texts.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

using Json = nlohmann::json;

// GitHub refuses a run that has more.
constexpr size_t kMostResults = 25'000;
constexpr size_t kHashDigits = 16;

std::string Uri(const std::filesystem::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const unsigned char c : path.lexically_normal().string()) {
    if (absl::ascii_isalnum(c) ||
        std::string_view("/-._~").find(static_cast<char>(c)) != std::string_view::npos) {
      uri += static_cast<char>(c);
    } else {
      absl::StrAppendFormat(&uri, "%%%02X", c);
    }
  }
  return uri;
}

// In a SARIF message, [text](target) is a link and {0} is a placeholder.
Json Message(const std::string& text) {
  return {{"text", absl::StrReplaceAll(Printable(text), {{"](", "] ("}, {"{", "{{"}, {"}", "}}"}})}};
}

class ResultWriter {
 public:
  ResultWriter(const std::string& file, const v1::KernelReport& kernel, Json& results)
      : file_(file), kernel_(kernel), results_(results) {}

  // `state` is the baselineState, or null.
  void Add(const v1::Finding& finding, const char* state) const {
    if (!finding.suppression_reason().empty()) return;
    Json& result = results_.emplace_back(FindingResult(finding));
    if (state != nullptr) result["baselineState"] = state;
  }

  Json& AddMismatch(const v1::Replay& replay) const {
    const std::string shape = replay.has_shape() ? " at " + ShapeText(replay.shape()) : "";
    return results_.emplace_back(Result("wrong-output", "error",
                                        absl::StrCat("The output", shape, " is ", OutcomeText(replay)), {},
                                        absl::StrCat(replay.solution(), " ", ReplayName(replay))));
  }

  void AddGaps() const {
    std::map<std::string, int> seen;
    for (const v1::Gap& gap : kernel_.gaps()) {
      results_.push_back(Result("inconclusive", "warning",
                                "The kernel is not checked in full: " + gap.reason(), gap.at(),
                                absl::StrCat(gap.cause(), " ", ++seen[gap.cause()])));
    }
  }

 private:
  Json Location(const v1::Location& at) const {
    // An included source is named from the folder of the input.
    const std::filesystem::path input = file_;
    const bool elsewhere = at.line() > 0 && !at.file().empty();
    Json physical = {
        {"artifactLocation", {{"uri", Uri(elsewhere ? input.parent_path() / at.file() : input)}}}};
    // GitHub needs a line even of a binary.
    physical["region"] = {{"startLine", std::max(at.line(), 1U)}};
    if (uint64_t address = 0; absl::SimpleHexAtoi(at.address(), &address)) {
      physical["address"] = {{"absoluteAddress", address}};
    }
    Json location = {{"physicalLocation", physical},
                     {"logicalLocations", Json::array({{{"name", kernel_.name()}, {"kind", "function"}}})}};
    if (!at.text().empty()) location["message"] = Message(at.text());
    return location;
  }

  Json Result(const std::string& rule, const char* level, const std::string& text, const v1::Location& at,
              const std::string& identity) const {
    // GitHub knows an alert by its file, its rule and this. Kernels of one file may share a fingerprint.
    const std::string hash = Sha256::Of(absl::StrCat(kernel_.name(), "\n", kernel_.arch(), "\n", identity));
    return {{"ruleId", rule},
            {"partialFingerprints", {{"primaryLocationLineHash", hash.substr(0, kHashDigits) + ":1"}}},
            {"level", level},
            {"message", Message(text)},
            {"locations", Json::array({Location(at)})},
            {"properties", {{"arch", kernel_.arch()}}}};
  }

  Json FindingResult(const v1::Finding& finding) const {
    const char* level = finding.severity() == v1::ERROR     ? "error"
                        : finding.severity() == v1::WARNING ? "warning"
                                                            : "note";
    std::string text = finding.message();
    if (const std::string fix = FixText(finding); !fix.empty()) {
      absl::StrAppend(&text, text.ends_with('.') ? "" : ".", " Fix: ", fix, ".");
    }
    if (!finding.condition().empty()) absl::StrAppend(&text, " The path needs ", finding.condition(), ".");
    Json result = Result(finding.kind(), level, text, finding.consumer(), finding.fingerprint());
    result["partialFingerprints"]["wavegate/v1"] = finding.fingerprint();
    result["properties"]["cause"] = finding.cause();
    if (finding.has_producer()) result["relatedLocations"] = Json::array({Location(finding.producer())});
    result["suppressions"] = Json::array();
    return result;
  }

  const std::string& file_;
  const v1::KernelReport& kernel_;
  Json& results_;
};

Json Invocation(const auto& result, const v1::Report& report) {
  Json refusals = Json::array();
  for (const std::string& error : InputErrors(result)) {
    refusals.push_back({{"level", "error"}, {"message", Message(error)}});
  }
  Json stale = Json::array();
  for (const v1::Suppression& entry : report.stale_suppressions()) {
    stale.push_back(
        {{"level", "warning"}, {"message", Message("Stale suppression: " + SuppressionText(entry))}});
  }
  return {{"executionSuccessful", refusals.empty()},
          {"exitCode", ExitStatus(result)},
          {"toolExecutionNotifications", refusals},
          {"toolConfigurationNotifications", stale}};
}

Json Rule(const std::string& id, const char* level, const std::string& summary,
          const std::string& description, const std::string& advice) {
  return {{"id", id},
          {"name", id},
          {"shortDescription", {{"text", summary}}},
          {"fullDescription", {{"text", description}}},
          {"help", {{"text", absl::StrCat(description, " To mend it, ", advice, ".")}}},
          {"defaultConfiguration", {{"level", level}}},
          {"properties", {{"tags", Json::array({"correctness"})}}}};
}

Json Rules() {
  Json rules = Json::array();
  for (const finding::KindInfo& kind : finding::kKinds) {
    const std::string name(kind.name);
    rules.push_back(Rule(name, std::array{"note", "warning", "error"}[static_cast<size_t>(kind.severity)],
                         KindSummary(name), KindDescription(name),
                         kind.advice.empty()
                             ? "make the edit that the result names, or run `wavegate fix` on the source"
                             : std::string(kind.advice)));
  }
  rules.push_back(Rule("wrong-output", "error", "The output differs from its reference",
                       "A replay of the kernel gave elements that lie outside the reference's tolerance.",
                       "mend the kernel's other findings first, then compare `wavegate check --plan` with "
                       "what the host passes"));
  rules.push_back(
      Rule("inconclusive", "warning", "The kernel is not checked in full",
           "Some of the kernel could not be modelled, so it may have hazards that are not reported.",
           "run `wavegate check` on the kernel, which says what to do next"));
  return rules;
}

// Keeps the gravest. Returns how many are left out.
size_t CutToLimit(Json& results) {
  if (results.size() <= kMostResults) return 0;
  Json kept = Json::array();
  for (const char* level : {"error", "warning", "note"}) {
    for (Json& result : results) {
      if (kept.size() < kMostResults && !result.is_null() && result["level"] == level)
        kept.push_back(std::exchange(result, nullptr));
    }
  }
  return std::exchange(results, std::move(kept)).size() - kMostResults;
}

// `result` is `report`, or a comparison whose later check it is.
void WriteLog(const auto& result, const v1::Report& report, Json results, std::ostream& out) {
  std::set<Json> artifacts;  // They must be distinct.
  for (const v1::FileReport& file : report.files()) {
    Json artifact = {{"location", {{"uri", Uri(file.name())}}}};
    if (!file.sha256().empty()) artifact["hashes"] = {{"sha-256", file.sha256()}};
    artifacts.insert(std::move(artifact));
  }
  Json run = {
      {"tool",
       {{"driver", {{"name", "wavegate"}, {"version", report.engine_version()}, {"rules", Rules()}}}}},
      {"invocations", Json::array({Invocation(result, report)})},
      {"artifacts", artifacts},
      {"properties", {{"verdict", v1::Verdict_Name(result.verdict())}}}};
  if (const size_t cut = CutToLimit(results); cut > 0) {
    run["invocations"][0]["toolExecutionNotifications"].push_back(
        {{"level", "warning"},
         {"message",
          Message(absl::StrCat(cut, " results are left out, since GitHub takes at most ", kMostResults,
                               "; check fewer files at a time, or use --format json"))}});
  }
  run["results"] = std::move(results);
  Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  log["runs"].push_back(std::move(run));
  out << log.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) << '\n';
}

}  // namespace

void WriteSarif(const v1::Report& report, std::ostream& out) {
  Json results = Json::array();
  for (const v1::FileReport& file : report.files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      const ResultWriter writer(file.name(), kernel, results);
      for (const v1::Finding& finding : kernel.findings()) writer.Add(finding, nullptr);
      for (const v1::Replay& replay : kernel.replays()) {
        if (replay.outcome() == v1::Replay::MISMATCHED) writer.AddMismatch(replay);
      }
      writer.AddGaps();
    }
  }
  WriteLog(report, report, std::move(results), out);
}

void WriteSarif(const v1::Comparison& comparison, std::ostream& out) {
  Json results = Json::array();
  for (const v1::KernelChange& change : comparison.kernels()) {
    const ResultWriter after(change.after().file(), change.after().kernel(), results);
    for (const v1::FindingChange& entry : change.findings()) {
      if (entry.state() != v1::FindingChange::FIXED && change.has_after())
        after.Add(entry.finding(), entry.state() == v1::FindingChange::NEW ? "new" : "unchanged");
    }
    for (const v1::ShapeChange& shape : change.shapes()) {
      if (shape.after().replay().outcome() != v1::Replay::MISMATCHED) continue;
      const bool is_new = shape.before().replay().outcome() != v1::Replay::MISMATCHED;
      after.AddMismatch(shape.after().replay())["baselineState"] = is_new ? "new" : "unchanged";
    }
    after.AddGaps();
  }
  WriteLog(comparison, comparison.after(), std::move(results), out);
}

}  // namespace wavegate::report

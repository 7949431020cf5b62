#include "common/report/sarif.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/report/assemble.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

using Json = nlohmann::json;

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

  Json& Add(const v1::Finding& finding) const { return results_.emplace_back(FindingResult(finding)); }

  Json& AddMismatch(const v1::Replay& replay) const {
    const std::string shape = replay.has_shape() ? " at " + ShapeText(replay.shape()) : "";
    return results_.emplace_back(
        Result("wrong-output", "error", absl::StrCat("The output", shape, " is ", OutcomeText(replay)), {}));
  }

  void AddGaps() const {
    for (const v1::Gap& gap : kernel_.gaps()) {
      results_.push_back(
          Result("inconclusive", "warning", "The kernel is not checked in full: " + gap.reason(), gap.at()));
    }
  }

 private:
  Json Location(const v1::Location& at) const {
    // An included source is named from the folder of the input.
    const std::filesystem::path input = file_;
    const bool elsewhere = at.line() > 0 && !at.file().empty();
    Json physical = {
        {"artifactLocation", {{"uri", Uri(elsewhere ? input.parent_path() / at.file() : input)}}}};
    if (at.line() > 0) physical["region"] = {{"startLine", at.line()}};
    if (uint64_t address = 0; absl::SimpleHexAtoi(at.address(), &address)) {
      physical["address"] = {{"absoluteAddress", address}};
    }
    Json location = {{"physicalLocation", physical},
                     {"logicalLocations", Json::array({{{"name", kernel_.name()}, {"kind", "function"}}})}};
    if (!at.text().empty()) location["message"] = Message(at.text());
    return location;
  }

  Json Result(const std::string& rule, const char* level, const std::string& text,
              const v1::Location& at) const {
    return {{"ruleId", rule},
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
    Json result = Result(finding.kind(), level, text, finding.consumer());
    result["partialFingerprints"] = {{"wavegate/v1", finding.fingerprint()}};
    if (finding.has_producer()) result["relatedLocations"] = Json::array({Location(finding.producer())});
    result["suppressions"] = Json::array();
    if (!finding.suppression_reason().empty()) {
      result["suppressions"].push_back(
          {{"kind", "external"}, {"justification", finding.suppression_reason()}});
    }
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

Json Rules(const Json& results) {
  std::set<std::string> names;
  for (const Json& result : results) names.insert(result["ruleId"].get<std::string>());
  Json rules = Json::array();
  for (const std::string& name : names) rules.push_back({{"id", name}});
  return rules;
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
       {{"driver", {{"name", "wavegate"}, {"version", report.engine_version()}, {"rules", Rules(results)}}}}},
      {"invocations", Json::array({Invocation(result, report)})},
      {"artifacts", artifacts},
      {"properties", {{"verdict", v1::Verdict_Name(result.verdict())}}}};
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
      for (const v1::Finding& finding : kernel.findings()) writer.Add(finding);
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
    const ResultWriter before(change.before().file(), change.before().kernel(), results);
    const ResultWriter after(change.after().file(), change.after().kernel(), results);
    for (const v1::FindingChange& entry : change.findings()) {
      if (entry.state() == v1::FindingChange::FIXED) {
        before.Add(entry.finding())["baselineState"] = "absent";
      } else if (entry.state() != v1::FindingChange::NOT_RECHECKED) {
        after.Add(entry.finding())["baselineState"] =
            entry.state() == v1::FindingChange::NEW ? "new" : "unchanged";
      }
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

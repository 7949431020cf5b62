#include "common/diff/recheck.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/crypto.h"
#include "common/base/fail_on.h"
#include "common/base/target_names.h"
#include "common/base/text.h"
#include "common/kinds/gap_causes.h"

namespace wavegate::diff {
namespace {

constexpr size_t kDigestDigits = 12;
// See CheckOptions.all_warnings.
constexpr size_t kWarningsListed = 5;
constexpr char kStatic[] = "static ";
// Ends the name of a check that ran without back-pressure. It finds all that the plain one does, and more.
constexpr char kStrict[] = " strict";

std::string Digest(const std::string& text) { return Sha256::Of(text).substr(0, kDigestDigits); }

// Without comments, blank lines and its list of shapes, which are part of each replay's own name. It goes by
// lines, since only the sandboxed engine parses an upload.
std::string LaunchEssentials(const std::string& text) {
  std::string kept;
  bool in_shapes = false;
  for (const absl::string_view whole :
       absl::StrSplit(std::string(WithoutByteOrderMark(text)), absl::ByAnyChar("\r\n"))) {
    const absl::string_view line = absl::StripTrailingAsciiWhitespace(whole.substr(0, whole.find(" #")));
    if (line.empty() || line.front() == '#') continue;
    if (line.front() != ' ' && line.front() != '-') in_shapes = absl::StartsWith(line, "shapes:");
    if (!in_shapes) absl::StrAppend(&kept, line, "\n");
  }
  return kept;
}

// Which lanes meet in LDS depends on the size of the workgroup, even for the static pass.
bool DependsOnLaunch(const std::string& kind) { return kind.starts_with("lds-") || kind == "out-of-bounds"; }

std::string Processor(const std::string& arch) { return arch.substr(0, arch.find(':')); }

}  // namespace

Conditions::Conditions(const v1::CheckOptions& options)
    : no_back_pressure(options.no_back_pressure()),
      lists_info(options.include_info() || FailOn(options) == v1::INFO),
      lists_all_warnings(options.all_warnings() || FailOn(options) != v1::ERROR) {
  std::map<std::string, std::string> symbols;
  for (const std::string& defsym : options.assembly().defsyms()) {
    const std::pair<std::string, std::string> symbol =
        absl::StrSplit(absl::StrReplaceAll(defsym, {{" ", ""}}), absl::MaxSplits('=', 1));
    symbols[symbol.first] = symbol.second;
  }
  build = Digest(absl::StrJoin(symbols, "\n", absl::PairFormatter("=")));

  // Whatever is not cleared here counts, so a new option is on the safe side.
  v1::ReplayOptions replay = options.replay();
  const std::string text = std::exchange(*replay.mutable_launch(), "");
  replay.set_launch_name(replay.launch_name().substr(replay.launch_name().rfind('/') + 1));
  replay.clear_seed();
  replay.clear_simd();
  replay.clear_include_plans();
  replay.clear_include_outputs();
  reference = Digest(build + replay.SerializeAsString());
  replay.clear_launch_name();
  replay.clear_worst_case_timing();
  replay.set_launch(Digest(LaunchEssentials(text)));
  for (v1::ReplayOptions::LaunchFile& file : *replay.mutable_launch_folder())
    file.set_text(LaunchEssentials(file.text()));
  launch = Digest(build + replay.SerializeAsString());
}

Run::Run(const v1::KernelReport& report, Conditions conditions)
    : report_(report), conditions_(std::move(conditions)) {
  for (const v1::Replay& replay : report.replays()) {
    const std::string plain = absl::StrCat("replay ", conditions_.launch, " ", ReplayKey(replay));
    const std::string check = plain + (conditions_.no_back_pressure ? kStrict : "");
    for (const std::string& fingerprint : replay.fingerprints())
      replays_by_fingerprint_[fingerprint].insert(check);
    const std::string output = absl::StrCat("output ", conditions_.reference, " ", ReplayKey(replay));
    const v1::Replay::Outcome outcome = replay.outcome();
    if (outcome == v1::Replay::VALIDATED) right_outputs_.insert(output);
    if (outcome == v1::Replay::MISMATCHED) wrong_outputs_.insert(output);
    if (outcome != v1::Replay::SKIPPED && outcome != v1::Replay::INCOMPLETE)
      whole_replays_.insert({plain, check});
  }
  for (const v1::Finding& finding : report.findings()) {
    if (finding.severity() != v1::ERROR) warnings_[finding.kind()].insert(finding.fingerprint());
    for (const v1::Finding::Pair& pair : finding.pairs()) {
      if (pair.fingerprint() != finding.fingerprint()) later_pairs_.insert(pair.fingerprint());
    }
  }
  has_lds_gap_ = !report.accepted_gaps().empty();
  for (const v1::Gap& gap : report.gaps())
    (gap.cause() == InfoOf(finding::Cause::kLdsUnchecked).name ? has_lds_gap_ : has_other_gap_) = true;
}

std::string Run::StaticCheck(const v1::Finding& finding) const {
  return kStatic + (DependsOnLaunch(finding.kind()) ? conditions_.launch : conditions_.build);
}

Checks Run::ChecksThatFound(const v1::Finding& finding) const {
  const auto replays = replays_by_fingerprint_.find(finding.fingerprint());
  Checks checks = replays == replays_by_fingerprint_.end() ? Checks() : replays->second;
  if (std::ranges::count(finding.found_by(), v1::STATIC) > 0)
    checks.insert(StaticCheck(finding) + (conditions_.no_back_pressure ? kStrict : ""));
  return checks;
}

// Whether the static pass may still warn of it. It may have taken a replay to make that warning an error.
bool Run::MayBeHidden(const v1::Finding& finding, bool was_replayed) const {
  const auto alike = warnings_.find(finding.kind());
  if (alike == warnings_.end() || (finding.severity() == v1::ERROR && !was_replayed)) return false;
  return alike->second.contains(finding.fingerprint()) ||
         (!conditions_.lists_all_warnings && alike->second.size() >= kWarningsListed);
}

bool Run::WouldFind(const v1::Finding& finding, const Checks& found_by) const {
  if (later_pairs_.contains(finding.fingerprint())) return false;
  if (has_other_gap_ || (finding.severity() == v1::INFO && !conditions_.lists_info)) return false;
  if (std::ranges::any_of(found_by, [&](const std::string& check) { return whole_replays_.contains(check); }))
    return true;
  const bool was_replayed =
      std::ranges::any_of(found_by, [](const std::string& check) { return !check.starts_with(kStatic); });
  if (std::ranges::count(report_.analyses(), v1::STATIC) == 0 || MayBeHidden(finding, was_replayed))
    return false;
  if (DependsOnLaunch(finding.kind()) && (has_lds_gap_ || !report_.has_lds())) return false;
  const std::string check = StaticCheck(finding);
  return found_by.contains(check) || (conditions_.no_back_pressure && found_by.contains(check + kStrict));
}

bool WouldSelect(const v1::CheckOptions& options, const std::string& name, const std::string& arch) {
  const auto matches = [&](const std::string& glob) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; };
  const std::string wanted = TargetMeant(options.arch());
  return options.solutions().empty() && (wanted.empty() || wanted == arch || wanted == Processor(arch)) &&
         (options.kernels().empty() || std::ranges::any_of(options.kernels(), matches));
}

std::string ReplayKey(const v1::Replay& replay) {
  const v1::Shape& shape = replay.shape();
  std::string sizes;
  for (const v1::Shape::Size& size : shape.sizes())
    absl::StrAppend(&sizes, ",", size.name(), "=", size.value());
  return absl::StrCat(shape.m(), "x", shape.n(), "x", shape.k(), "x", shape.batch(), sizes, " ",
                      absl::StrJoin(replay.settings(), ","));
}

}  // namespace wavegate::diff

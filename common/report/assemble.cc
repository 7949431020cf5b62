#include "common/report/assemble.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/cpp_names.h"
#include "common/base/fail_on.h"
#include "common/base/gaps.h"
#include "common/report/causes.h"
#include "common/report/checked.h"
#include "common/report/suppress.h"

namespace wavegate::report {
namespace {

constexpr size_t kEmptyFilesNamed = 2;

int Count(const v1::KernelReport& kernel, v1::Replay::Outcome outcome) {
  return static_cast<int>(std::ranges::count(kernel.replays(), outcome, &v1::Replay::outcome));
}

int Count(const v1::KernelReport& kernel, v1::Severity severity) {
  return static_cast<int>(std::ranges::count_if(kernel.findings(), [&](const v1::Finding& finding) {
    return finding.severity() == severity && finding.suppression_reason().empty();
  }));
}

bool HasHazard(const v1::KernelReport& kernel, v1::Severity fail_on) {
  return Count(kernel, v1::Replay::MISMATCHED) > 0 ||
         std::ranges::any_of(kernel.findings(), [&](const v1::Finding& finding) {
           return finding.severity() >= fail_on && finding.suppression_reason().empty();
         });
}

// A kernel without a gap may still not have been checked in full. A replay may have stopped at an
// error that was then suppressed.
void AddUnstatedGap(v1::KernelReport& kernel, bool any_replay_ran) {
  using enum finding::Cause;
  if (Count(kernel, v1::Replay::INCOMPLETE) > 0 && Count(kernel, v1::ERROR) == 0) {
    AddGap(kReplayStopped, "a replay stopped early; mend or stop suppressing the error that stopped it",
           kernel);
  } else if (!any_replay_ran && !kernel.replays().empty()) {
    AddGap(kNotReplayed, "every shape was skipped; give one that meets the reasons shown", kernel);
  } else if (kernel.analyses().empty() && kernel.replays().empty()) {
    AddGap(kNotChecked, "no analysis ran", kernel);
  }
}

bool AnyReplayRan(const v1::Report& report) {
  return std::ranges::any_of(report.files(), [](const v1::FileReport& file) {
    return std::ranges::any_of(file.kernels(), [](const v1::KernelReport& kernel) {
      return Count(kernel, v1::Replay::SKIPPED) < kernel.replays_size();
    });
  });
}

void Tally(const v1::KernelReport& kernel, v1::Summary& summary) {
  const int skipped = Count(kernel, v1::Replay::SKIPPED);
  const auto suppressed = std::ranges::count_if(
      kernel.findings(), [](const v1::Finding& finding) { return !finding.suppression_reason().empty(); });
  summary.set_kernels(summary.kernels() + 1);
  summary.set_replays(summary.replays() + kernel.replays_size() - skipped);
  summary.set_validated(summary.validated() + Count(kernel, v1::Replay::VALIDATED));
  summary.set_mismatched(summary.mismatched() + Count(kernel, v1::Replay::MISMATCHED));
  summary.set_skipped(summary.skipped() + skipped);
  summary.set_inconclusive(summary.inconclusive() + (kernel.gaps().empty() ? 0 : 1));
  summary.set_errors(summary.errors() + Count(kernel, v1::ERROR));
  summary.set_warnings(summary.warnings() + Count(kernel, v1::WARNING));
  summary.set_suppressed(summary.suppressed() + suppressed + kernel.accepted_gaps_size());
  CountChecked(kernel, *summary.mutable_checked());
}

// Each file is searched for every solution, so only the whole run can tell that one is nowhere.
void RefuseMissingSolutions(const v1::CheckOptions& options, v1::Report& report) {
  std::set<uint32_t> missing(options.solutions().begin(), options.solutions().end());
  v1::FileReport* found_in = nullptr;
  for (v1::FileReport& file : *report.mutable_files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      if (!kernel.has_profile()) return;
      for (const uint32_t solution : kernel.profile().solutions()) missing.erase(solution);
      found_in = &file;
    }
  }
  if (missing.empty() || report.files().empty()) return;
  const std::string message = "no file has solution " + absl::StrJoin(missing, ", ") +
                              "; give the library's whole folder or, since indices differ between builds, "
                              "select by name with --kernel";
  // With no kernel at all, the notes become the refusal.
  if (found_in == nullptr) return report.mutable_files(0)->add_notes(message);
  found_in->set_error(message);
}

// Whether its profile, or a replay that was asked for, is missing.
bool IsUninspected(const v1::KernelReport& kernel, bool replays_wanted) {
  return !kernel.has_profile() || (replays_wanted && !kernel.gaps().empty());
}

int StatusOf(v1::Verdict verdict) {
  if (verdict == v1::HAZARD) return kExitHazard;
  return verdict == v1::CLEAN ? kExitClean : kExitInconclusive;
}

}  // namespace

v1::Report Assemble(std::vector<v1::FileReport> files, const v1::CheckOptions& options,
                    std::string engine_version, const Excuse& excuse) {
  v1::Report report;
  report.set_engine_version(std::move(engine_version));
  for (v1::FileReport& file : files) {
    for (v1::KernelReport& kernel : *file.mutable_kernels()) NameCauses(kernel);
    *report.add_files() = std::move(file);
  }
  Suppress(options, excuse, report);
  ListCauses(report);
  if (options.kernels_must_match()) {
    for (std::string& error : UnmatchedGlobs(options, {&report})) report.add_errors(std::move(error));
  }
  RefuseMissingSolutions(options, report);

  const bool any_replay_ran = AnyReplayRan(report);
  v1::Summary& summary = *report.mutable_summary();
  bool any_hazard = false;
  for (v1::FileReport& file : *report.mutable_files()) {
    for (v1::KernelReport& kernel : *file.mutable_kernels()) {
      if (kernel.gaps().empty()) AddUnstatedGap(kernel, any_replay_ran);
      const bool hazard = HasHazard(kernel, FailOn(options));
      kernel.set_verdict(hazard ? v1::HAZARD : kernel.gaps().empty() ? v1::CLEAN : v1::INCONCLUSIVE);
      any_hazard |= hazard;
      Tally(kernel, summary);
    }
  }
  summary.mutable_checked()->set_text(CheckedText(summary));
  const bool complete = summary.kernels() > 0 && summary.inconclusive() == 0 && InputErrors(report).empty();
  report.set_verdict(any_hazard ? v1::HAZARD : complete ? v1::CLEAN : v1::INCONCLUSIVE);
  return report;
}

std::vector<std::string> UnmatchedGlobs(const v1::CheckOptions& options,
                                        std::initializer_list<const v1::Report*> reports) {
  std::vector<std::string> globs(options.kernels().begin(), options.kernels().end());
  for (const v1::Report* report : reports) {
    for (const v1::FileReport& file : report->files()) {
      for (const v1::KernelReport& kernel : file.kernels()) {
        std::erase_if(globs, [&](const std::string& glob) {
          return MatchesKernel(glob, kernel.name(), kernel.demangled_name());
        });
      }
    }
  }
  // If nothing matched at all, each file says so itself.
  if (std::ssize(globs) == options.kernels_size()) return {};
  for (std::string& glob : globs)
    glob = absl::StrCat("no kernel matches --kernel '", glob, "'; a pattern has to match a whole name");
  return globs;
}

v1::Report AssembleRun(std::vector<v1::FileReport> files, v1::ProgramRun run, const v1::CheckOptions& options,
                       std::string engine_version) {
  using finding::Cause;
  v1::Report report = Assemble(std::move(files), options, std::move(engine_version));
  if (run.launches() == 0) {
    AddGap(Cause::kNotChecked, "no kernel was launched through wavegate's libamdhip64", run);
  } else if (run.launches() == run.unchecked_launches()) {
    AddGap(Cause::kNotChecked,
           "no kernel that was launched matches --kernel; a pattern has to match a whole name", run);
  }
  for (std::string& unmatched : UnmatchedGlobs(options, {&report}))
    AddGap(Cause::kNotChecked, std::move(unmatched), run);
  if (report.verdict() == v1::CLEAN && !run.gaps().empty()) report.set_verdict(v1::INCONCLUSIVE);
  *report.mutable_run() = std::move(run);
  return report;
}

v1::Inspection AssembleInspection(v1::Report report, const v1::CheckOptions& options) {
  bool failed = false;
  bool undecided = !InputErrors(report).empty();
  for (const v1::FileReport& file : report.files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      undecided |= IsUninspected(kernel, options.only() != v1::STATIC);
      for (const v1::Expectation& expectation : kernel.profile().expectations()) {
        failed |= expectation.outcome() == v1::Expectation::FAILED;
        undecided |= expectation.outcome() == v1::Expectation::UNDECIDED;
      }
    }
  }
  v1::Inspection inspection;
  inspection.set_outcome(failed      ? v1::Expectation::FAILED
                         : undecided ? v1::Expectation::UNDECIDED
                                     : v1::Expectation::MET);
  *inspection.mutable_report() = std::move(report);
  return inspection;
}

std::vector<std::string> InputErrors(const v1::Report& report) {
  std::vector<std::string> errors(report.errors().begin(), report.errors().end());
  size_t empty_files = 0;
  for (const v1::FileReport& file : report.files()) {
    std::string cause = file.error();
    if (cause.empty()) {
      if (report.summary().kernels() > 0 || ++empty_files > kEmptyFilesNamed) continue;
      cause = file.notes().empty() ? "it has no kernel to check" : absl::StrJoin(file.notes(), "; ");
    }
    errors.push_back(cause.starts_with(file.name() + ":") ? cause : file.name() + ": " + cause);
  }
  if (empty_files > kEmptyFilesNamed)
    errors.push_back(
        absl::StrCat("none of the ", empty_files, " files has a kernel that the options select"));
  return errors;
}

std::vector<std::string> InputErrors(const v1::Comparison& comparison) {
  std::vector<std::string> errors = InputErrors(comparison.before());
  // The options may select only kernels that are new.
  const auto is_sound = [](const v1::FileReport& file) { return file.error().empty(); };
  if (comparison.after().summary().kernels() > 0 &&
      std::ranges::all_of(comparison.before().files(), is_sound))
    errors.clear();
  std::ranges::move(InputErrors(comparison.after()), std::back_inserter(errors));
  return errors;
}

std::vector<std::string> InputErrors(const v1::Inspection& inspection) {
  return InputErrors(inspection.report());
}

int ExitStatus(const v1::Report& report) {
  return InputErrors(report).empty() ? StatusOf(report.verdict()) : kExitBadInput;
}

int ExitStatus(const v1::Comparison& comparison) {
  return InputErrors(comparison).empty() ? StatusOf(comparison.verdict()) : kExitBadInput;
}

int ExitStatus(const v1::Inspection& inspection) {
  if (!InputErrors(inspection).empty()) return kExitBadInput;
  if (inspection.outcome() == v1::Expectation::FAILED) return kExitHazard;
  return inspection.outcome() == v1::Expectation::MET ? kExitClean : kExitInconclusive;
}

}  // namespace wavegate::report

#include "common/diff/compare.h"

#include <algorithm>
#include <map>
#include <optional>

#include "common/base/fail_on.h"
#include "common/diff/code_change.h"
#include "common/diff/finding_changes.h"
#include "common/diff/recheck.h"
#include "common/report/causes.h"
#include "common/report/kind_texts.h"

namespace wavegate::diff {
namespace {

using Change = v1::KernelChange;

void DescribeSide(const KernelVersion& version, Change::Side& side) {
  const v1::KernelReport& whole = *version.kernel;
  side.set_file(version.file->name());
  v1::KernelReport& kernel = *side.mutable_kernel();
  kernel.set_name(whole.name());
  kernel.set_demangled_name(whole.demangled_name());
  kernel.set_arch(whole.arch());
  kernel.set_code_sha256(whole.code_sha256());
  kernel.set_instructions(whole.instructions());
  kernel.set_verdict(whole.verdict());
  *kernel.mutable_analyses() = whole.analyses();
  *kernel.mutable_gaps() = whole.gaps();
  *kernel.mutable_notes() = whole.notes();
  if (whole.has_resources()) *kernel.mutable_resources() = whole.resources();
  *kernel.mutable_accepted_gaps() = whole.accepted_gaps();
  if (whole.has_lds()) *kernel.mutable_lds() = whole.lds();
  if (whole.has_coverage()) *kernel.mutable_coverage() = whole.coverage();
}

std::vector<v1::ShapeChange::Side> RowsOf(const v1::KernelReport& kernel) {
  std::map<std::string, const v1::Finding*> findings;
  for (const v1::Finding* finding : report::OpenFindings(kernel)) {
    if (finding->severity() != v1::INFO) findings[finding->fingerprint()] = finding;
  }
  std::vector<v1::ShapeChange::Side> rows;
  for (const v1::Replay& replay : kernel.replays()) {
    v1::ShapeChange::Side& row = rows.emplace_back();
    *row.mutable_replay() = replay;
    for (const std::string& fingerprint : replay.fingerprints()) {
      const auto found = findings.find(fingerprint);
      if (found == findings.end()) continue;
      row.set_errors(row.errors() + (found->second->severity() == v1::ERROR ? 1 : 0));
      row.set_warnings(row.warnings() + (found->second->severity() == v1::WARNING ? 1 : 0));
      row.set_races(row.races() + (report::IsRace(found->second->kind()) ? 1 : 0));
    }
  }
  return rows;
}

void CompareShapes(const v1::KernelReport& before, const v1::KernelReport& after, Change& change) {
  std::multimap<std::string, v1::ShapeChange*> unpaired;
  for (v1::ShapeChange::Side& row : RowsOf(before)) {
    v1::ShapeChange* shape = unpaired.emplace(ReplayKey(row.replay()), change.add_shapes())->second;
    *shape->mutable_before() = std::move(row);
  }
  for (v1::ShapeChange::Side& row : RowsOf(after)) {
    const auto [first, end] = unpaired.equal_range(ReplayKey(row.replay()));
    v1::ShapeChange& shape = first == end ? *change.add_shapes() : *unpaired.extract(first).mapped();
    *shape.mutable_after() = std::move(row);
    const std::string& earlier = shape.before().replay().output_sha256();
    const std::string& later = shape.after().replay().output_sha256();
    if (earlier.empty() || later.empty()) continue;
    shape.set_outputs(earlier == later ? v1::ShapeChange::BIT_IDENTICAL : v1::ShapeChange::DIFFERENT);
  }
}

bool IsAny(const v1::CodeChange::Counts& counts) {
  return counts.added() + counts.removed() + counts.moved() + counts.modified() > 0;
}

Change::Kind KindOf(const KernelPair& pair, const Change& change) {
  if (pair.before.kernel == nullptr) return Change::ADDED;
  if (pair.after.kernel == nullptr) return Change::REMOVED;
  if (pair.after.kernel->code_sha256().empty() || (pair.CodeDiffers() && !change.has_code()))
    return Change::NOT_COMPARED;
  const v1::Resources& earlier = pair.before.kernel->resources();
  const v1::Resources& later = pair.after.kernel->resources();
  const bool launches_alike = !earlier.has_descriptor() || !later.has_descriptor() ||
                              earlier.launch_digest() == later.launch_digest();
  if (IsAny(change.code().others()) || !launches_alike ||
      pair.before.kernel->arch() != pair.after.kernel->arch())
    return Change::OTHER;
  return change.code().lines().empty() ? Change::IDENTICAL : Change::SYNCHRONIZATION_ONLY;
}

bool Ran(const v1::ShapeChange::Side& side) {
  return side.has_replay() && side.replay().outcome() != v1::Replay::SKIPPED;
}

void AddDoubts(const v1::KernelReport& before, const v1::KernelReport& after, Change& change) {
  if (change.kind() == Change::REMOVED) return;
  // What could not be checked before and has not changed is no news.
  if (!after.gaps().empty() && (change.kind() != Change::IDENTICAL || before.gaps().empty())) {
    change.add_doubts(change.kind() == Change::ADDED ? "the new kernel is inconclusive"
                      : before.gaps().empty() ? "it was checked in full before and is inconclusive now"
                                              : "it is inconclusive, as it was before, and it has changed");
  }
  const auto ran_before = [](const v1::ShapeChange& shape) { return Ran(shape.before()); };
  const auto runs_now = [](const v1::ShapeChange& shape) { return Ran(shape.after()); };
  if (std::ranges::any_of(change.shapes(), ran_before) && std::ranges::none_of(change.shapes(), runs_now))
    change.add_doubts("it was replayed before and is not now");
}

bool IsNewMismatch(const v1::ShapeChange& shape) {
  return shape.after().replay().outcome() == v1::Replay::MISMATCHED &&
         shape.before().replay().outcome() != v1::Replay::MISMATCHED;
}

uint32_t Count(const Change& change, v1::FindingChange::State state, v1::Severity least = v1::INFO) {
  return std::ranges::count_if(change.findings(), [&](const v1::FindingChange& entry) {
    return entry.state() == state && entry.finding().severity() >= least &&
           entry.finding().suppression_reason().empty();
  });
}

bool LeavesHazardOpen(const Change& change, const v1::CheckOptions& options) {
  const auto is_left_wrong = [&](const v1::ShapeChange& shape) {
    return change.has_after() && shape.before().replay().outcome() == v1::Replay::MISMATCHED &&
           !Ran(shape.after());
  };
  return Count(change, v1::FindingChange::NOT_RECHECKED, FailOn(options)) > 0 ||
         std::ranges::any_of(change.shapes(), is_left_wrong);
}

v1::Report WithoutKernels(const v1::Report& report) {
  v1::Report outline;
  outline.set_verdict(report.verdict());
  *outline.mutable_summary() = report.summary();
  *outline.mutable_errors() = report.errors();
  outline.set_engine_version(report.engine_version());
  *outline.mutable_stale_suppressions() = report.stale_suppressions();
  for (const v1::FileReport& whole : report.files()) {
    v1::FileReport& file = *outline.add_files();
    file.set_name(whole.name());
    file.set_sha256(whole.sha256());
    file.set_error(whole.error());
    *file.mutable_notes() = whole.notes();
  }
  return outline;
}

void Tally(const Change& change, v1::ComparisonSummary& summary) {
  summary.set_kernels(summary.kernels() + 1);
  if (change.kind() == Change::IDENTICAL) {
    summary.set_identical(summary.identical() + 1);
  } else if (change.kind() == Change::ADDED) {
    summary.set_added(summary.added() + 1);
  } else if (change.kind() == Change::REMOVED) {
    summary.set_removed(summary.removed() + 1);
  } else {
    summary.set_changed(summary.changed() + 1);
  }
  summary.set_new_findings(summary.new_findings() + Count(change, v1::FindingChange::NEW));
  summary.set_fixed_findings(summary.fixed_findings() + Count(change, v1::FindingChange::FIXED));
  summary.set_unchanged_findings(summary.unchanged_findings() + Count(change, v1::FindingChange::UNCHANGED));
  const auto errors = [&](v1::FindingChange::State state) { return Count(change, state, v1::ERROR); };
  const auto warnings = [&](v1::FindingChange::State state) {
    return Count(change, state, v1::WARNING) - errors(state);
  };
  summary.set_new_errors(summary.new_errors() + errors(v1::FindingChange::NEW));
  summary.set_fixed_errors(summary.fixed_errors() + errors(v1::FindingChange::FIXED));
  summary.set_unchanged_errors(summary.unchanged_errors() + errors(v1::FindingChange::UNCHANGED));
  summary.set_new_warnings(summary.new_warnings() + warnings(v1::FindingChange::NEW));
  summary.set_fixed_warnings(summary.fixed_warnings() + warnings(v1::FindingChange::FIXED));
  summary.set_unchanged_warnings(summary.unchanged_warnings() + warnings(v1::FindingChange::UNCHANGED));
  summary.set_new_mismatches(summary.new_mismatches() +
                             std::ranges::count_if(change.shapes(), IsNewMismatch));
  summary.set_inconclusive(summary.inconclusive() + (change.doubts().empty() ? 0 : 1));
}

void ListCauses(const v1::Comparison& comparison, v1::FindingChange::State state,
                google::protobuf::RepeatedPtrField<v1::Cause>& causes) {
  report::CauseList list;
  for (int position = 0; position < comparison.kernels_size(); ++position) {
    const Change& change = comparison.kernels(position);
    std::vector<const v1::Finding*> findings;
    for (const v1::FindingChange& entry : change.findings()) {
      if (entry.state() == state && entry.finding().suppression_reason().empty())
        findings.push_back(&entry.finding());
    }
    const Change::Side& side = state == v1::FindingChange::NEW ? change.after() : change.before();
    list.Add(side.file(), side.kernel(), position, findings);
  }
  std::move(list).WriteTo(causes);
}

bool IsRefused(const v1::FileReport& file) { return !file.error().empty(); }

const v1::Listing* ListingOf(const KernelVersion& version) {
  return version.kernel != nullptr && version.kernel->has_listing() ? &version.kernel->listing() : nullptr;
}

}  // namespace

Change CompareKernels(const KernelPair& pair, Listings listings, const v1::CheckOptions& options) {
  const v1::KernelReport& before = pair.before.KernelOrEmpty();
  const v1::KernelReport& after = pair.after.KernelOrEmpty();
  Change change;
  if (pair.before.kernel != nullptr) DescribeSide(pair.before, *change.mutable_before());
  if (pair.after.kernel != nullptr) DescribeSide(pair.after, *change.mutable_after());

  std::optional<AlignedCode> code;
  if (pair.CodeDiffers() && listings.before != nullptr && listings.after != nullptr &&
      IsSound(*listings.before) && IsSound(*listings.after)) {
    code.emplace(AlignedCode{*listings.before, *listings.after, Align(*listings.before, *listings.after)});
    *change.mutable_code() =
        DescribeCodeChange(code->before, code->after, code->alignment, listings.most_lines);
  }
  change.set_kind(KindOf(pair, change));
  CompareFindings(pair, options, code ? &*code : nullptr, change);
  CompareShapes(before, after, change);
  AddDoubts(before, after, change);
  if (change.doubts().empty() && LeavesHazardOpen(change, options))
    change.add_doubts(
        "it had hazards that this check would not have found; give it the same shapes, launch and options");

  const bool fails = Count(change, v1::FindingChange::NEW, FailOn(options)) > 0 ||
                     std::ranges::any_of(change.shapes(), IsNewMismatch);
  change.set_verdict(fails ? v1::HAZARD : change.doubts().empty() ? v1::CLEAN : v1::INCONCLUSIVE);
  return change;
}

v1::Comparison Summarize(const v1::Report& before, const v1::Report& after, std::vector<Change> changes) {
  v1::Comparison comparison;
  *comparison.mutable_before() = WithoutKernels(before);
  *comparison.mutable_after() = WithoutKernels(after);
  v1::ComparisonSummary& summary = *comparison.mutable_summary();
  const bool fails = std::ranges::count(changes, v1::HAZARD, &Change::verdict) != 0;
  for (Change& change : changes) {
    Tally(change, summary);
    *comparison.add_kernels() = std::move(change);
  }
  ListCauses(comparison, v1::FindingChange::NEW, *comparison.mutable_new_causes());
  ListCauses(comparison, v1::FindingChange::FIXED, *comparison.mutable_fixed_causes());
  const bool complete = summary.inconclusive() == 0 && after.errors().empty() &&
                        after.summary().kernels() > 0 && std::ranges::none_of(before.files(), IsRefused) &&
                        std::ranges::none_of(after.files(), IsRefused);
  comparison.set_verdict(fails ? v1::HAZARD : complete ? v1::CLEAN : v1::INCONCLUSIVE);
  return comparison;
}

bool IsImprovement(const v1::Comparison& comparison) {
  const v1::ComparisonSummary& summary = comparison.summary();
  const v1::Summary& before = comparison.before().summary();
  const v1::Summary& after = comparison.after().summary();
  return std::ranges::none_of(comparison.after().files(), IsRefused) && after.kernels() == before.kernels() &&
         summary.new_mismatches() == 0 && after.inconclusive() <= before.inconclusive() &&
         after.errors() <= before.errors() &&
         after.errors() + after.warnings() < before.errors() + before.warnings() &&
         std::ranges::none_of(
             comparison.kernels(),
             [](const v1::KernelChange& change) {
               return change.verdict() == v1::HAZARD ||
                      change.kind() > v1::KernelChange::SYNCHRONIZATION_ONLY;
             });
}

v1::Comparison Compare(const v1::Report& before, const v1::Report& after, const v1::CheckOptions& options,
                       const Roots& roots, const SideOptions& sides) {
  std::vector<Change> changes;
  for (const KernelPair& pair : PairKernels(before, after, roots, sides))
    changes.push_back(CompareKernels(pair, {ListingOf(pair.before), ListingOf(pair.after)}, options));
  return Summarize(before, after, std::move(changes));
}

}  // namespace wavegate::diff

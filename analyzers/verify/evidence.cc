#include "analyzers/verify/evidence.h"

#include <algorithm>
#include <array>
#include <variant>

#include "absl/strings/str_cat.h"
#include "analyzers/verify/diagnosis.h"
#include "analyzers/verify/excerpt.h"
#include "analyzers/verify/fingerprint.h"
#include "analyzers/verify/lds_causes.h"
#include "analyzers/verify/lineage.h"
#include "analyzers/verify/locator.h"
#include "analyzers/verify/message.h"
#include "common/base/cpp_names.h"
#include "common/base/fail_on.h"
#include "common/base/gaps.h"

namespace wavegate::verify {
namespace {

using finding::Finding;
using finding::Severity;

v1::Severity ToProto(Severity severity) {
  constexpr std::array kSeverities = {v1::INFO, v1::WARNING, v1::ERROR};
  return kSeverities[static_cast<size_t>(severity)];
}

void WriteClaim(const Finding& finding, const Locator& locator, v1::Finding& out) {
  out.set_kind(std::string(InfoOf(finding.kind).name));
  out.set_severity(ToProto(finding.severity));
  if (finding.producer) *out.mutable_producer() = locator.At(*finding.producer);
  *out.mutable_consumer() = locator.At(finding.consumer);
  out.set_message(Message(finding, locator.program));
  out.set_explains_fix(finding.explains_fix);
  out.set_resource(ResourceName(finding));
  out.set_rule(std::string(finding.rule));
  out.set_condition(finding.condition);
  const std::string remedy =
      RemedyText(locator.program.target, finding.required_wait, finding.required_instruction);
  out.set_required_wait(remedy);
  if (!remedy.empty())
    *out.mutable_wait_before() = locator.At(finding.wait_before.value_or(finding.consumer));
}

void WriteExcerpt(const Excerpt& excerpt, const Locator& locator, v1::Finding& out) {
  for (const Excerpt::Line& line : excerpt.lines) {
    v1::ExcerptLine& written = *out.add_excerpt();
    *written.mutable_location() = locator.At(line.index);
    written.set_elided_before(line.elided_before);
    if (&line == &excerpt.lines.back()) {
      written.set_role(v1::ExcerptLine::CONSUMER);
    } else if (&line == &excerpt.lines.front() && out.has_producer()) {
      written.set_role(v1::ExcerptLine::PRODUCER);
    } else if (locator.program[line.index].is_wait) {
      written.set_role(v1::ExcerptLine::WAIT);
    }
  }
}

void WriteCounter(const Excerpt& excerpt, const isa::Program& program, v1::Finding& out) {
  if (!excerpt.queue) return;
  const isa::CounterRules& rules = isa::RulesFor(program.target);
  const auto [counter, ordered] = rules.queues[*excerpt.queue];
  out.mutable_counter()->set_name(std::string(rules.counters[counter].name));
  out.mutable_counter()->set_ordered(ordered);
  out.mutable_counter()->set_limit(rules.counters[counter].limit);
  for (int i = 0; i < out.excerpt_size(); ++i) {
    v1::ExcerptLine& line = *out.mutable_excerpt(i);
    line.set_younger(excerpt.lines[i].younger);
    const uint8_t allowed = program[excerpt.lines[i].index].wait.count[counter];
    if (allowed != isa::kNoWait) line.set_allowed(allowed);
  }
}

void WritePlace(const Finding& finding, v1::Occurrence& out) {
  const isa::Register reg = finding.registers.first;
  if (finding.space != finding::Space::kRegister) {
    out.set_space(finding.space == finding::Space::kLds ? "LDS" : "GLOBAL");
    out.set_index(finding.byte);
  } else if (isa::IsVector(reg)) {
    out.set_space("VGPR");
    out.set_index(reg - (reg >= isa::kVgpr0 ? isa::kVgpr0 : isa::kAgpr0));
  } else if (finding.registers.count != 0) {
    out.set_space("SGPR");
    out.set_index(reg);
  }
}

void WriteOccurrence(const Finding& finding, uint32_t dispatch, v1::Finding& written) {
  if (!finding.occurrence) return;
  const finding::Occurrence& occurrence = *finding.occurrence;
  v1::Occurrence& out = *written.mutable_occurrence();
  WritePlace(finding, out);
  out.set_write(finding.consumer_writes);
  out.set_dispatch(dispatch);
  for (const uint32_t coordinate : occurrence.consumer.workgroup) out.add_workgroup(coordinate);
  out.set_wave(occurrence.consumer.wave);
  out.set_lane(occurrence.lane);
  for (const uint32_t coordinate : occurrence.producer.workgroup) out.add_producer_workgroup(coordinate);
  out.set_producer_wave(occurrence.producer.wave);
}

// Findings in compiled code are one if they have the same text here. Empty for any other code.
std::string SourceLinesOf(const Finding& finding, const Locator& locator) {
  if (locator.code_object.source_map == nullptr) return "";
  std::set<std::string> lines;
  for (const isa::InstructionIndex index : {finding.consumer, finding.producer.value_or(finding.consumer)}) {
    const v1::Location at = locator.At(index);
    if (!IsCompiledSource(at.file())) return "";
    lines.insert(absl::StrCat(at.file(), ":", at.line()));
  }
  return absl::StrCat(std::string(InfoOf(finding.kind).name), " ", static_cast<int>(finding.severity), " ",
                      std::string(finding.rule), " ", *lines.begin(), " ", *lines.rbegin());
}

// The gravest findings rank highest, and of equally grave ones those that stand for an edit.
size_t RankOf(const Finding& finding, const Diagnosis& diagnosis) {
  return 2 * static_cast<size_t>(finding.severity) + (diagnosis.Leads(finding) ? 1 : 0);
}

// Admits a fixed number of findings: the highest in rank, and within a rank those that are offered first.
class Quota {
 public:
  using Counts = std::array<size_t, 6>;  // By rank.

  Quota(const Counts& counts, size_t most) {
    for (size_t rank = counts.size(); rank-- > 0; most -= left_[rank])
      left_[rank] = std::min(most, counts[rank]);
  }

  bool Admit(size_t rank) {
    size_t& left = left_[rank];
    if (left == 0) return false;
    --left;
    return true;
  }

 private:
  Counts left_{};
};

}  // namespace

Evidence::Merged* Evidence::Merge(Finding finding) {
  if (finding.severity == Severity::kInfo && !options_.include_info() && options_.fail_on() != v1::INFO)
    return nullptr;
  const finding::Key key = KeyOf(finding);
  const auto known = findings_.find(key);
  if (known == findings_.end())
    return &findings_.emplace(key, Merged{.finding = std::move(finding)}).first->second;
  finding::Merge(known->second.finding, std::move(finding));
  return &known->second;
}

void Evidence::AddStatic(finding::Findings found) {
  for (Finding& finding : found.findings) {
    if (Merged* merged = Merge(std::move(finding))) merged->is_static = true;
  }
  for (finding::Gap& gap : found.gaps) AddGap(std::move(gap));
}

void Evidence::AddReplays(KernelReplays replays) {
  for (ReplayRow& replay : replays.rows) {
    // The static pass cannot always tell that a kernel has flags. A replay that has seen them knows better.
    std::erase_if(findings_, [&, &judged = replay.beyond_barriers](const auto& entry) {
      const Finding& found = entry.second.finding;
      return found.kind == finding::Kind::kLdsRace && entry.second.rows.empty() && !judged.empty() &&
             judged[found.producer.value_or(found.consumer)] && judged[found.consumer];
    });
    for (size_t i = 0; i < replay.found.findings.size(); ++i) {
      Merged* merged = Merge(std::move(replay.found.findings[i]));
      if (merged == nullptr) continue;
      if (merged->rows.empty()) merged->dispatch = replay.dispatches[i];
      if (merged->rows.empty() || merged->rows.back() != rows_.size()) merged->rows.push_back(rows_.size());
    }
    for (finding::Gap& gap : replay.found.gaps) AddGap(std::move(gap));
    rows_.push_back(std::move(replay.row));
    executions_.Add(std::move(replay.executed));
  }
  for (finding::Gap& gap : replays.gaps) AddGap(std::move(gap));
  are_launches_real_ = replays.are_real;
  notes_.insert(notes_.end(), replays.notes.begin(), replays.notes.end());
}

void Evidence::AddGap(finding::Gap gap) { gaps_.emplace(gap.at, std::move(gap.reason), gap.cause); }

void Evidence::WriteTo(v1::KernelReport& report) const {
  for (const v1::Replay& row : rows_) *report.add_replays() = row;
  for (const std::string& note : notes_) report.add_notes(note);
  if (executions_.AnyRan()) *report.mutable_coverage() = executions_.Coverage(program_);
  WriteGaps(report);
  if (lds_ != nullptr) WriteLds(report);
  if (!findings_.empty()) WriteFindings(report);
}

void Evidence::WriteLds(v1::KernelReport& report) const {
  *report.mutable_lds() = lds_->Coverage(executions_);
  if (const std::optional<finding::Gap> gap = lds_->Gap(executions_); gap && !are_launches_real_) {
    *wavegate::AddGap(gap->cause, gap->reason, report).mutable_at() =
        Locator{code_object_, program_}.At(*gap->at);
  }
}

std::vector<Evidence::Merged> Evidence::OnePerCause() const {
  std::vector<Merged> listed;
  std::optional<LdsCauses> causes;
  std::map<std::variant<LdsCauses::Cause, std::string>, size_t> places;
  for (const auto& [key, merged] : findings_) {
    decltype(places)::key_type cause;
    if (std::string lines = SourceLinesOf(merged.finding, {code_object_, program_}); !lines.empty()) {
      cause = std::move(lines);
    } else if (merged.finding.kind == finding::Kind::kLdsRace) {
      if (!causes) causes.emplace(program_);
      cause = causes->Of(merged.finding);
    } else {
      listed.push_back(merged);
      continue;
    }
    const auto [place, is_new] = places.try_emplace(std::move(cause), listed.size());
    Merged& first = is_new ? listed.emplace_back(merged) : listed[place->second];
    first.pairs.push_back(&merged.finding);
    first.is_static |= merged.is_static;
    if (first.finding.wait_before) first.finding.required_wait.Require(merged.finding.required_wait);
    std::vector<size_t> rows;
    std::ranges::set_union(first.rows, merged.rows, std::back_inserter(rows));
    first.rows = std::move(rows);
  }
  return listed;
}

void Evidence::WriteFindings(v1::KernelReport& report) const {
  std::vector<Merged> findings = OnePerCause();
  std::vector<Finding*> own;
  std::vector<const Finding*> with_pairs;
  const bool has_real_launch =
      are_launches_real_ && std::ranges::count(rows_, v1::Replay::NO_REFERENCE, &v1::Replay::outcome) > 0;
  for (Merged& merged : findings) {
    // The static pass has a launch's sizes, but not the arguments that go with them.
    if (has_real_launch && merged.rows.empty() && merged.finding.space == finding::Space::kLds)
      merged.finding.severity = std::min(merged.finding.severity, Severity::kWarning);
    own.push_back(&merged.finding);
    with_pairs.insert(with_pairs.end(), merged.pairs.begin(), merged.pairs.end());
    if (merged.pairs.empty()) with_pairs.push_back(&merged.finding);
  }
  const Diagnosis diagnosis(graph_, static_options_, own, with_pairs);
  Lineages lineages(graph_, with_pairs);
  Quota::Counts counts{};
  for (const Merged& merged : findings) ++counts[RankOf(merged.finding, diagnosis)];
  Quota listed(counts, kMostFindings);
  Quota excerpted(counts, kMostExcerpts);
  Severity gravest_unlisted = Severity::kInfo;

  const Locator locator{code_object_, program_};
  const Fingerprinter fingerprinter(program_);
  const Excerpter excerpter(program_);
  for (const Merged& merged : findings) {
    const Finding& finding = merged.finding;
    if (!listed.Admit(RankOf(finding, diagnosis))) {
      gravest_unlisted = std::max(gravest_unlisted, finding.severity);
      continue;
    }
    v1::Finding& out = *report.add_findings();
    WriteClaim(finding, locator, out);
    diagnosis.Write(finding, locator, out);
    out.set_fingerprint(fingerprinter.Fingerprint(finding));
    *out.mutable_lineage() = lineages.Of(merged.pairs.empty() ? finding : *merged.pairs.front());
    for (size_t i = 0; merged.pairs.size() > 1 && i < merged.pairs.size(); ++i) {
      v1::Finding::Pair& pair = *out.add_pairs();
      pair.set_fingerprint(fingerprinter.Fingerprint(*merged.pairs[i]));
      if (const auto producer = merged.pairs[i]->producer) *pair.mutable_producer() = locator.At(*producer);
      *pair.mutable_consumer() = locator.At(merged.pairs[i]->consumer);
      *pair.mutable_lineage() = lineages.Of(*merged.pairs[i]);
    }
    const Excerpt excerpt = excerpter.Make(finding, diagnosis.PlaceOfEdit(finding));
    if (excerpt.existing_wait) *out.mutable_existing_wait() = locator.At(*excerpt.existing_wait);
    if (excerpted.Admit(RankOf(finding, diagnosis))) {
      WriteExcerpt(excerpt, locator, out);
      WriteCounter(excerpt, program_, out);
    }
    if (merged.is_static) out.add_found_by(v1::STATIC);
    if (!merged.rows.empty()) WriteRows(merged, out, report);
    if (merged.is_static && executions_.AnyRan()) WriteConfirmation(merged, out);
  }
  if (findings.size() > kMostExcerpts) {
    report.add_notes(
        absl::StrCat("only ", kMostExcerpts, " of the ", findings.size(), " findings have an excerpt"));
  }
  if (findings.size() > kMostFindings)
    NoteUnlisted(findings.size() - kMostFindings, gravest_unlisted, report);
}

void Evidence::WriteRows(const Merged& merged, v1::Finding& out, v1::KernelReport& report) const {
  out.add_found_by(v1::REPLAY);
  WriteOccurrence(merged.finding, merged.dispatch, out);
  for (const size_t row : merged.rows) {
    report.mutable_replays(static_cast<int>(row))->add_fingerprints(out.fingerprint());
  }
  WriteShapes(merged.rows, out);
}

void Evidence::WriteConfirmation(const Merged& merged, v1::Finding& out) const {
  bool confirmed = !merged.rows.empty();
  // Replay counts no wait states, but those are missing whenever the few instructions of the path run.
  if (!confirmed && merged.finding.kind == finding::Kind::kWaitStates) {
    const std::vector<size_t> rows = executions_.RowsAlong(merged.finding);
    WriteShapes(rows, out);
    confirmed = !rows.empty();
  }
  out.set_confirmation(confirmed ? v1::Finding::CONFIRMED : v1::Finding::NOT_REACHED);
}

void Evidence::WriteShapes(std::span<const size_t> rows, v1::Finding& out) const {
  // Several solutions may run one shape.
  std::set<std::string> seen;
  for (const size_t row : rows) {
    const v1::Shape& shape = rows_[row].shape();
    if (rows_[row].has_shape() && seen.insert(shape.SerializeAsString()).second) {
      *out.add_shapes() = shape;
    }
  }
}

// Unlisted findings that would fail the check are a gap, so that suppressing the listed ones cannot pass it.
void Evidence::NoteUnlisted(size_t count, Severity gravest, v1::KernelReport& report) const {
  const std::string text = absl::StrCat(count, " more findings are not listed");
  if (ToProto(gravest) >= FailOn(options_)) {
    wavegate::AddGap(finding::Cause::kFindingsLeftOut, text, report);
  } else {
    report.add_notes(text);
  }
}

void Evidence::WriteGaps(v1::KernelReport& report) const {
  const Locator locator{code_object_, program_};
  size_t written = 0;
  for (const auto& [at, reason, cause] : gaps_) {
    v1::Gap& gap = wavegate::AddGap(cause, reason, report);
    if (++written > kMostGaps)
      return gap.set_reason(absl::StrCat("and ", gaps_.size() - kMostGaps, " more places"));
    if (at) *gap.mutable_at() = locator.At(*at);
  }
}

}  // namespace wavegate::verify

#include "common/report/race_log.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

// Scripts split a record's first line at its spaces.
std::string Word(const std::string& text) { return absl::StrReplaceAll(Printable(text), {{" ", "\\x20"}}); }

std::string ResourceText(const v1::Occurrence& first) {
  const char* prefix = first.space() == "VGPR" ? "v" : first.space() == "SGPR" ? "s" : "byte ";
  return absl::StrCat(Word(first.space()), " ", prefix, first.index());
}

// Returns whether the finding has one.
bool WriteRecord(const v1::KernelReport& kernel, const v1::Finding& finding, std::ostream& out) {
  if (!finding.has_occurrence() || !finding.has_producer() || !finding.suppression_reason().empty())
    return false;
  const v1::Occurrence& first = finding.occurrence();
  const std::string name = Word(kernel.name());
  out << absl::StreamFormat(
      "RACE kernel=%s symbol=%s dispatch=%d type=%s access=%s reg=%d wave=%d lane=%d wg=%s "
      "conflict=unknown\n",
      name, name, first.dispatch(), Word(first.space()), first.write() ? "write" : "read", first.index(),
      first.wave(), first.lane(), absl::StrJoin(first.workgroup(), ","));
  out << absl::StreamFormat("Race on %s [workgroup (%s), wave %d, lane %d]\n", ResourceText(first),
                            absl::StrJoin(first.workgroup(), ", "), first.wave(), first.lane());
  for (const v1::ExcerptLine& line : finding.excerpt()) {
    if (line.elided_before() > 0) out << "      ... " << line.elided_before() << " instructions elided ...\n";
    const std::string code = Printable(line.location().address() + " " + line.location().text());
    if (line.role() == v1::ExcerptLine::PRODUCER) {
      out << absl::StreamFormat("  ==> %s ; <-- wave %d\n", code, first.producer_wave());
    } else if (line.role() == v1::ExcerptLine::CONSUMER) {
      out << absl::StreamFormat("  ==> %s ; <-- wave %d lane %d\n", code, first.wave(), first.lane());
    } else {
      out << "      " << code << '\n';
    }
  }
  out << "END_RACE\n";
  return true;
}

void ExplainEmptyLog(const v1::Summary& summary, std::ostream& out) {
  if (summary.errors() == 0) return;
  out << "# This log has no record, since "
      << (summary.replays() == 0 ? "no replay ran" : "no replay hit a race") << ", but the report has "
      << Counted(summary.errors(), "error") << ". Its other formats show them.\n";
}

}  // namespace

void WriteRaceLog(const v1::Report& report, std::ostream& out) {
  bool has_record = false;
  for (const v1::FileReport& file : report.files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      for (const v1::Finding& finding : kernel.findings()) has_record |= WriteRecord(kernel, finding, out);
    }
  }
  if (!has_record) ExplainEmptyLog(report.summary(), out);
}

void WriteRaceLog(const v1::Comparison& comparison, std::ostream& out) {
  bool has_record = false;
  for (const v1::KernelChange& change : comparison.kernels()) {
    for (const v1::FindingChange& entry : change.findings()) {
      if (entry.state() == v1::FindingChange::NEW || entry.state() == v1::FindingChange::UNCHANGED)
        has_record |= WriteRecord(change.after().kernel(), entry.finding(), out);
    }
  }
  if (!has_record) ExplainEmptyLog(comparison.after().summary(), out);
}

void WriteRaceLog(const v1::KernelReport& kernel, const v1::Replay& replay, std::ostream& out) {
  const std::set<std::string> hit(replay.fingerprints().begin(), replay.fingerprints().end());
  for (const v1::Finding& finding : kernel.findings()) {
    if (hit.contains(finding.fingerprint())) WriteRecord(kernel, finding, out);
  }
}

}  // namespace wavegate::report

#include "analyzers/verify/remedies.h"

#include <set>

#include "analyzers/verify/fingerprint.h"
#include "analyzers/verify/message.h"
#include "analyzers/verify/repair/placement.h"

namespace wavegate::verify {

void KeepRepairable(const v1::RepairRequest::Kernel& wish, v1::Severity least, const isa::Program& program,
                    std::vector<finding::Finding>& findings) {
  const auto mildest = least == v1::ERROR ? finding::Severity::kError : finding::Severity::kWarning;
  std::erase_if(findings,
                [&](const finding::Finding& f) { return f.severity < mildest || !repair::IsRepairable(f); });
  if (wish.accepted().empty()) return;
  const Fingerprinter fingerprinter(program);
  const std::set<std::string> accepted(wish.accepted().begin(), wish.accepted().end());
  std::erase_if(findings,
                [&](const finding::Finding& f) { return accepted.contains(fingerprinter.Fingerprint(f)); });
}

void AddPlacements(uint32_t kernel, const Locator& locator, std::span<const finding::Finding> findings,
                   v1::RepairReply& reply) {
  for (const repair::Placement& placement : repair::Place(locator.program, findings)) {
    v1::RepairReply::Placement& out = *reply.add_placements();
    out.set_kernel(kernel);
    *out.mutable_before() = locator.At(placement.before);
    out.set_instructions(RemedyText(locator.program.target, placement.wait, placement.delay));
  }
}

void AddEdits(const repair::Job& job, v1::RepairReply& reply) {
  const absl::StatusOr<repair::Repair> repair = repair::RepairSource(job);
  if (!repair.ok()) return reply.add_notes(std::string(repair.status().message()));
  for (const std::string& note : repair->notes) reply.add_notes(note);
  for (const repair::Edit& edit : repair->edits) {
    v1::Fix::Edit& out = *reply.add_edits();
    out.set_file(edit.file);
    out.set_line(edit.line);
    out.set_text(edit.text);
  }
}

}  // namespace wavegate::verify

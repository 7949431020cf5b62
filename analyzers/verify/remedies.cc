#include "analyzers/verify/remedies.h"

#include <algorithm>
#include <memory>
#include <set>

#include "analyzers/verify/fingerprint.h"

namespace wavegate::verify {
namespace {

using finding::Finding;

bool IsLdsRace(const finding::Key& key) { return std::get<finding::Kind>(key) == finding::Kind::kLdsRace; }

}  // namespace

repair::Aim AimOf(const v1::RepairRequest& request) {
  return request.weakest_waits() ? repair::Aim::kWeakestWaits : repair::Aim::kFewestEdits;
}

KernelRepair::KernelRepair(const v1::RepairRequest& request, const v1::RepairRequest::Kernel& wish,
                           const cfg::Graph& graph, repair::Checks checks)
    : wish_(wish), graph_(graph), aim_(AimOf(request)), checks_(std::move(checks)) {
  const auto mildest =
      request.least_severity() == v1::ERROR ? finding::Severity::kError : finding::Severity::kWarning;
  const auto accepted =
      std::make_shared<std::set<std::string>>(wish.accepted().begin(), wish.accepted().end());
  checks_.accepts = [mildest, accepted](const isa::Program& program) {
    return [mildest, accepted, fingerprinter = Fingerprinter(program)](const Finding& finding) {
      return finding.severity < mildest ||
             (!accepted->empty() && accepted->contains(fingerprinter.Fingerprint(finding)));
    };
  };
  findings_ = repair::Analyse(graph_, checks_).findings;
  ChooseLdsRepair();
}

repair::Plan KernelRepair::Plan() const {
  return repair::PlanRepair(graph_, findings_, checks_, {.aim = aim_});
}

// A wait can do no harm, so it is enough that the races which it answers are proved gone. Barriers are
// added only if no race is left at all.
void KernelRepair::ChooseLdsRepair() {
  if (std::ranges::any_of(findings_, IsLdsRace, finding::KeyOf)) {
    repair::Plan with_waits = Plan();
    if (std::ranges::any_of(with_waits.left, IsLdsRace)) {
      checks_.adds_barriers = true;
      plan_ = Plan();
      if (plan_->is_lds_decided && std::ranges::none_of(plan_->left, IsLdsRace)) return;
      checks_.adds_barriers = false;
    }
    plan_ = std::move(with_waits);
    if (plan_->is_lds_decided) return;
  }
  plan_.reset();
  checks_.lds = nullptr;
  std::erase_if(findings_, [](const Finding& finding) { return IsLdsRace(KeyOf(finding)); });
}

void KernelRepair::AddPlacements(const Locator& locator, v1::RepairReply& reply) {
  if (!plan_) plan_ = Plan();
  for (const auto& [before, placement] : plan_->placements) {
    v1::RepairReply::Placement& out = *reply.add_placements();
    out.set_kernel(wish_.index());
    *out.mutable_before() = locator.At(before);
    out.set_instructions(placement.Text(locator.program.target));
  }
  const Fingerprinter fingerprinter(locator.program);
  for (const Finding& finding : findings_) {
    if (!plan_->left.contains(KeyOf(finding)))
      (*reply.mutable_repaired())[wish_.index()].add_fingerprints(fingerprinter.Fingerprint(finding));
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

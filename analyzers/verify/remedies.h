// Answers a RepairRequest.
#pragma once

#include <optional>
#include <vector>

#include "analyzers/verify/locator.h"
#include "analyzers/verify/repair/repair.h"
#include "analyzers/verify/repair/trial.h"
#include "wavegate/v1/engine.pb.h"

namespace wavegate::verify {

// What to repair in one kernel, and how.
class KernelRepair {
 public:
  // `checks` has the kernel's options and its check of LDS. The other arguments must outlive it.
  KernelRepair(const v1::RepairRequest& request, const v1::RepairRequest::Kernel& wish,
               const cfg::Graph& graph, repair::Checks checks);

  // They cover LDS races only as far as its check then proves the result.
  const repair::Checks& checks() const { return checks_; }
  void AddPlacements(const Locator& locator, v1::RepairReply& reply);

 private:
  void ChooseLdsRepair();
  repair::Plan Plan() const;

  const v1::RepairRequest::Kernel& wish_;
  const cfg::Graph& graph_;
  const repair::Aim aim_;
  repair::Checks checks_;
  std::vector<finding::Finding> findings_;
  std::optional<repair::Plan> plan_;
};

repair::Aim AimOf(const v1::RepairRequest& request);

void AddEdits(const repair::Job& job, v1::RepairReply& reply);

}  // namespace wavegate::verify

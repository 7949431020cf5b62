// Answers a RepairRequest.
#pragma once

#include <span>
#include <vector>

#include "analyzers/verify/locator.h"
#include "analyzers/verify/repair/repair.h"
#include "wavegate/v1/engine.pb.h"

namespace wavegate::verify {

// Erases the findings that no wait repairs, and those that the request leaves alone.
void KeepRepairable(const v1::RepairRequest::Kernel& wish, v1::Severity least, const isa::Program& program,
                    std::vector<finding::Finding>& findings);

void AddPlacements(uint32_t kernel, const Locator& locator, std::span<const finding::Finding> findings,
                   v1::RepairReply& reply);

void AddEdits(const repair::Job& job, v1::RepairReply& reply);

}  // namespace wavegate::verify

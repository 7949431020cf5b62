// What a kernel's findings mean to its author: which edit removes which, and what a stale value reaches.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "analyzers/static/waits/static_pass.h"
#include "analyzers/verify/locator.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

class Diagnosis {
 public:
  // Rewords the findings whose load starts too early. They and the graph must outlive it. `pairs` are
  // the same, with each pair of an LDS race in its place.
  Diagnosis(const cfg::Graph& graph, const waits::StaticOptions& options,
            std::span<finding::Finding* const> findings, std::span<const finding::Finding* const> pairs);

  // The instruction that its edit goes ahead of, if it has one.
  std::optional<isa::InstructionIndex> PlaceOfEdit(const finding::Finding& finding) const;
  // Whether its excerpt stands for those of the findings that share its edit.
  bool Leads(const finding::Finding& finding) const;
  void Write(const finding::Finding& finding, const Locator& locator, v1::Finding& out) const;

 private:
  struct Edit {
    isa::InstructionIndex before;
    isa::Wait wait;
    std::string delay;
    const finding::Finding* lead = nullptr;
    uint32_t number = 0;
  };
  // Findings share an edit only if they are alike in severity, in space and in being early loads.
  using EditKey = std::tuple<isa::InstructionIndex, finding::Severity, finding::Space, bool>;

  void ChooseEdits(const waits::StaticOptions& options, std::span<finding::Finding* const> findings,
                   std::span<const finding::Finding* const> pairs);
  void TraceValues(std::span<finding::Finding* const> findings);
  v1::Remedy Describe(const Edit& edit, const Locator& locator) const;
  std::optional<isa::InstructionIndex> LateWait(const Edit& edit) const;

  const cfg::Graph& graph_;
  std::vector<bool> starts_block_;
  std::map<EditKey, Edit> edits_;
  std::map<const finding::Finding*, const Edit*> edit_of_;
  std::map<const finding::Finding*, uint8_t> destinations_;
};

}  // namespace wavegate::verify

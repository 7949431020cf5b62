// The source with some changes made, assembled and analysed. Internal to repair/.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "analyzers/input/object/input.h"
#include "analyzers/input/object/program_builder.h"
#include "analyzers/static/cfg/graph.h"
#include "analyzers/verify/repair/repair.h"
#include "analyzers/verify/repair/source_text.h"

namespace wavegate::repair {

// Where an instruction of a draft stands in the unchanged source.
struct Provenance {
  // Its line, then each macro call that led there, from the inside out. Empty if it is not known.
  std::vector<Site> sites;
  // A change has put it ahead of the statement at that line.
  bool is_inserted = false;
};

class Draft {
 public:
  struct Kernel {
    isa::Program program;
    Analysis analysis;
    // By instruction: whether control can reach it from anywhere but the one before.
    std::vector<bool> starts_block;
    cfg::Graph graph;
    const Checks* checks = nullptr;
  };

  // `job` and `builder` must outlive the draft.
  static absl::StatusOr<std::unique_ptr<Draft>> Make(const Job& job, std::map<std::string, EditedFile> edited,
                                                     object::ProgramBuilder& builder);

  const isa::Target& target() const { return code_object_.target; }
  const std::vector<std::unique_ptr<Kernel>>& kernels() const { return kernels_; }
  // Errors, warnings and gaps, whether or not they are to be repaired.
  size_t faults() const { return faults_; }

  Provenance Trace(const Kernel& kernel, isa::InstructionIndex index) const;
  // The waits that changes have put in.
  std::vector<isa::InstructionIndex> InsertedWaits(const Kernel& kernel) const;
  // How many instructions, in the whole file, the statement at `site` has become.
  size_t Uses(const Site& site) const;
  // Whether a fault appears if any count of the wait that `change` made at `site` is one weaker. It takes
  // no assembling, and looks at no LDS.
  bool NeedsAllOf(const Site& site, const LineChange& change) const;

 private:
  Provenance TraceAddress(uint64_t address) const;

  std::map<std::string, EditedFile> edited_;
  object::CodeObject code_object_;
  object::ProgramBuilder* builder_ = nullptr;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  size_t faults_ = 0;
  mutable std::map<Site, size_t> uses_;
};

}  // namespace wavegate::repair

// Repairs the hazards of assembly source with waits, nops and barriers.
//
// Every step is tried by assembling the edited text and analysing it. Edits are added until no finding is
// left. For the weakest waits, each is then taken out again, in case the others have made it needless or too
// strong. A neighbouring wait that a new one has made needless goes, which amounts to moving that wait.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"
#include "analyzers/verify/repair/checks.h"
#include "analyzers/verify/repair/placement.h"

namespace wavegate::repair {

struct Job {
  object::InputFile file;
  std::span<const object::InputFile> siblings;
  object::OpenOptions open_options;
  // By index into the code object's kernels.
  std::map<size_t, Checks> kernels;
  Aim aim = Aim::kFewestEdits;
};

struct Edit {
  std::string file;  // Empty for the input itself.
  uint32_t line;
  // What takes the place of the line and its ending.
  std::string text;
};

struct Repair {
  // By file, then line. They may leave findings.
  std::vector<Edit> edits;
  std::vector<std::string> notes;
};

// Fails only if the source does not assemble as it stands.
absl::StatusOr<Repair> RepairSource(const Job& job);

}  // namespace wavegate::repair

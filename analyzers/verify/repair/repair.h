// Repairs the register hazards of assembly source: the weakest wait, at the latest place.
//
// Every step is tried by assembling the edited text and running the static pass on it. Waits are added until
// no finding is left. Then each is taken out again, in case the others have made it needless or too strong,
// and a neighbouring wait that it has made needless goes too, which amounts to moving that wait.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"
#include "analyzers/static/waits/static_pass.h"

namespace wavegate::repair {

struct Job {
  object::InputFile file;
  std::span<const object::InputFile> siblings;
  object::OpenOptions open_options;
  waits::StaticOptions static_options;
  // Indices into the code object's kernels.
  std::vector<size_t> kernels;
  // Erases the findings that are to be left alone.
  std::function<void(size_t kernel, const isa::Program&, std::vector<finding::Finding>&)> filter;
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

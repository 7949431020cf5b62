// Copies the inputs of a diff, with a script that runs it again on the copies.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "cli/diff.h"
#include "common/diff/pairing.h"

namespace wavegate::cli {

struct DiffRun {
  const DiffFlags& flags;
  const v1::CheckOptions& options;
  // Of both sides.
  std::span<const runner::Input> inputs;
  // What the report calls the two paths.
  const diff::Roots& names;
};

// Writes `reproduce` and what it reads into `folder`. Returns its command, which is to be run there.
absl::StatusOr<std::string> SaveReproduction(const DiffRun& run, const std::filesystem::path& folder);

}  // namespace wavegate::cli

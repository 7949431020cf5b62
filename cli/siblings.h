// Finds the files that an input refers to, because the engine can open none. Nothing here parses a binary.
// A file that is not found is left out, for the engine to complain about if it is needed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "workers/runner/runner.h"

namespace wavegate::cli {

// The .dat beside a Tensile code object and, if there is one, the helper kernels for its target. Each is
// named without its folder.
std::vector<runner::File> TensileSiblings(const std::filesystem::path& code_object);

// The .kpack archives that a split library points to, each named without its folder.
std::vector<runner::File> KpackArchives(const std::filesystem::path& library);

// What `text`, the contents of `source`, includes at any depth, named as the directives spell it. Only
// files within the source's folder or `folders` are taken, and no hidden ones, so that checking a stranger's
// kernel neither prints nor uploads anything else.
std::vector<runner::File> IncludedSources(const std::filesystem::path& source, const std::string& text,
                                          const std::vector<std::string>& folders, uint64_t max_source_bytes);

// The .npy files that the launch files mention, named as they spell them. `path` is what --launch names.
std::vector<runner::File> LaunchArrays(const std::filesystem::path& path, const v1::ReplayOptions& replay);

// The file, if `wavegate run --capture` wrote it, or those of a folder.
std::vector<runner::File> Captures(const std::filesystem::path& path);

}  // namespace wavegate::cli

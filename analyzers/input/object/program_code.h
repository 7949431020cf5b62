// The code that a running program hands over: bundles, code objects, and its own files.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

// The supported ones, of a bundle or a code object.
absl::StatusOr<std::vector<isa::Target>> TargetsIn(std::string_view code, const OpenOptions& options);

struct LoadedCode {
  std::shared_ptr<const std::string> elf;
  CodeObject object;
};

// What runs on `device`. It keeps no reference to `code`. NotFound if that was built for other targets.
absl::StatusOr<LoadedCode> LoadFor(const isa::Target& device, std::string_view code,
                                   const OpenOptions& options);

// Of an executable or a library of the host. Null if it has no line tables.
std::shared_ptr<const SourceMap> ReadHostLines(std::string_view file);

}  // namespace wavegate::object

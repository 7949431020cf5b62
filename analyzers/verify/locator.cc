#include "analyzers/verify/locator.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/branch_text.h"
#include "common/base/cpp_names.h"

namespace wavegate::verify {
namespace {

v1::Location WithFrames(v1::Location location, std::span<const object::SourceLine> lines) {
  for (const object::SourceLine& line : lines) {
    v1::Frame& frame = *location.add_frames();
    frame.set_function(line.function);
    frame.set_file(line.file);
    frame.set_line(line.line);
  }
  const auto own = std::ranges::max_element(lines, {}, [](const auto& line) { return Ownership(line.file); });
  location.set_line(own->line);
  location.set_file(own->file);
  return location;
}

}  // namespace

v1::Location Locator::At(isa::InstructionIndex index) const {
  const uint64_t address = program.addresses[index];
  v1::Location location;
  location.set_address(absl::StrCat("0x", absl::Hex(code_object.PrintedAddress(address))));
  location.set_text(program[index].text);
  if (program[index].HasBranchOffset()) {
    const uint64_t target =
        code_object.PrintedAddress(program.AddressAfter(index) + program[index].branch_offset);
    location.set_text(BranchText(location.text(), absl::StrCat("0x", absl::Hex(target))));
  }
  if (code_object.source_map == nullptr) return location;
  const std::vector<object::SourceLine> lines = code_object.source_map->Find(address);
  if (lines.empty()) return location;
  if (lines.size() > 1 && !lines.front().function.empty()) return WithFrames(std::move(location), lines);
  location.set_line(lines.front().line);
  location.set_file(lines.front().file);
  for (const object::SourceLine& line : std::span(lines).subspan(1)) {
    v1::MacroCall& call = *location.add_expanded_from();
    call.set_line(line.line);
    call.set_file(line.file);
  }
  return location;
}

}  // namespace wavegate::verify

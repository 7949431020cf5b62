#include "analyzers/input/object/source_advice.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_cat.h"
#include "analyzers/input/object/text_lines.h"

namespace wavegate::object {
namespace {

using llvm::StringRef;

constexpr size_t kLongestSourceToTry = 256 << 10;

// "#if" and "#include" alone could open a comment in prose.
bool IsPreprocessorLine(StringRef line) {
  constexpr auto kStarts = std::to_array<StringRef>({"#include \"", "#include <", "#define ", "#endif"});
  return std::ranges::any_of(kStarts, [&](StringRef start) { return line.starts_with(start); });
}

}  // namespace

absl::Status RefusePreprocessorLines(std::string_view source, const std::string& included_name) {
  for (TextLines lines(source); lines.Next();) {
    if (!IsPreprocessorLine(lines.text())) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("line ", lines.number(), included_name.empty() ? "" : " of " + included_name,
                     " is for the C preprocessor, which wavegate does not run; check the output of "
                     "'cpp -x assembler-with-cpp -P FILE'"));
  }
  return absl::OkStatus();
}

absl::Status RefuseVersion2Source() {
  return absl::InvalidArgumentError(
      "this source is for code object version 2, which LLVM no longer assembles; describe the kernel with "
      ".amdhsa_kernel, or for the static analysis alone delete .hsa_code_object_*, .amdgpu_hsa_kernel and "
      "the "
      ".amd_kernel_code_t block");
}

std::string TargetsThatAssemble(std::string_view source, mc::AssemblerOptions options) {
  std::string names;
  if (source.size() > kLongestSourceToTry) return names;
  std::set<isa::Generation> tried;
  for (const isa::Processor& processor : isa::Processors()) {
    options.target = {.processor = &processor};
    const bool stands_for_others =
        tried.insert(processor.generation).second || options.target.has().encodings == isa::Encodings::kGfx9;
    const bool is_in_llvm = options.target.StandIn().processor == &processor;
    if (!stands_for_others || !is_in_llvm || processor.name.ends_with("generic")) continue;
    if (mc::Assemble("", source, options).ok()) (names += names.empty() ? "" : ", ") += processor.name;
  }
  return names;
}

}  // namespace wavegate::object

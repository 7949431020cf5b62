#include "analyzers/input/object/program_code.h"

#include "absl/strings/str_join.h"
#include "analyzers/input/object/bundle.h"
#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/elf_loader.h"
#include "analyzers/input/object/line_table.h"
#include "common/base/status_macros.h"

namespace wavegate::object {
namespace {

absl::StatusOr<std::vector<BundleEntry>> EntriesOf(std::string_view code, const OpenOptions& options) {
  if (code.starts_with(llvm::ELF::ElfMagic)) return std::vector<BundleEntry>{{.bytes = {code}}};
  return ReadBundle(code, options.unpacked_bytes);
}

SharedBytes Shared(const std::shared_ptr<const std::string>& bytes) { return {*bytes, bytes}; }

}  // namespace

absl::StatusOr<std::vector<isa::Target>> TargetsIn(std::string_view code, const OpenOptions& options) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<BundleEntry> entries, EntriesOf(code, options));
  std::vector<isa::Target> targets;
  for (const BundleEntry& entry : entries) {
    if (const absl::StatusOr<isa::Target> target = ElfTarget(entry.bytes.view); target.ok())
      targets.push_back(*target);
  }
  return targets;
}

absl::StatusOr<LoadedCode> LoadFor(const isa::Target& device, std::string_view code,
                                   const OpenOptions& options) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<BundleEntry> entries, EntriesOf(code, options));
  const BundleEntry* best = nullptr;
  std::vector<std::string> others;
  for (const BundleEntry& entry : entries) {
    const absl::StatusOr<isa::Target> target = ElfTarget(entry.bytes.view);
    if (target.ok() && target->RunsOn(device) && (best == nullptr || target->processor == device.processor))
      best = &entry;
    others.push_back(target.ok() ? target->Name() : std::string(target.status().message()));
  }
  if (best == nullptr) {
    return absl::NotFoundError("it has no code for " + device.Name() + ", only for " +
                               absl::StrJoin(others, ", "));
  }
  LoadedCode loaded{std::make_shared<const std::string>(best->bytes.view)};
  WAVEGATE_ASSIGN_OR_RETURN(loaded.object, LoadElf(Shared(loaded.elf), options, BareCode::kIgnore));
  return loaded;
}

std::shared_ptr<const SourceMap> ReadHostLines(std::string_view file) {
  const absl::StatusOr<Elf> elf = Elf::Parse(file);
  if (!elf.ok() || elf->FindSection(".debug_line") == nullptr) return nullptr;
  return ReadLineTables(*elf, Shared(std::make_shared<const std::string>(file)), {});
}

}  // namespace wavegate::object

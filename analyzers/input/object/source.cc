#include "analyzers/input/object/source.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzers/input/mc/assembler.h"
#include "analyzers/input/object/elf_loader.h"
#include "analyzers/input/object/refusals.h"
#include "analyzers/input/object/source_advice.h"
#include "analyzers/input/object/text_lines.h"
#include "llvm/ADT/StringExtras.h"

namespace wavegate::object {
namespace {

using llvm::StringRef;

// What the assembler must be told before it starts.
struct Declarations {
  // Conditional assembly may declare several.
  std::vector<std::string> targets;
  std::set<int> wave_sizes;
  bool is_version_2 = false;
  absl::Status preprocessor;
};

const InputFile* FindSibling(std::span<const InputFile> siblings, std::string_view name) {
  const auto found = std::ranges::find(siblings, name, &InputFile::name);
  return found == siblings.end() ? nullptr : &*found;
}

std::string TargetIdOn(StringRef line) {
  const auto in_id = [](char c) { return llvm::isAlnum(c) || c == ':' || c == '+' || c == '-'; };
  return StringRef(isa::TargetIdIn(line)).take_while(in_id).str();
}

Declarations Scan(const InputFile& file, std::span<const InputFile> siblings) {
  Declarations found;
  std::string metadata_target;
  std::vector<const InputFile*> files = {&file};
  for (size_t i = 0; i < files.size(); ++i) {
    found.preprocessor.Update(RefusePreprocessorLines(files[i]->bytes, i == 0 ? "" : files[i]->name));
    for (TextLines lines(files[i]->bytes); lines.Next();) {
      StringRef line = lines.text();
      if (line.starts_with(".amdgcn_target")) {
        found.targets.push_back(TargetIdOn(line));
      } else if (line.starts_with("amdhsa.target:")) {
        metadata_target = TargetIdOn(line);
      } else if (line.consume_front(".amdhsa_wavefront_size32")) {
        int wave32 = 0;
        if (!line.ltrim().take_while(llvm::isDigit).getAsInteger(10, wave32))
          found.wave_sizes.insert(wave32 != 0 ? 32 : 64);
      } else if (line.starts_with(".amd_kernel_code_t") || line.starts_with(".hsa_code_object_isa")) {
        found.is_version_2 = true;
      } else if (line.starts_with(".include")) {
        const InputFile* included = FindSibling(siblings, line.split('"').second.split('"').first);
        if (included != nullptr && !llvm::is_contained(files, included)) files.push_back(included);
      }
    }
  }
  if (found.targets.empty() && !metadata_target.empty()) found.targets.push_back(metadata_target);
  return found;
}

// One of the two names a target.
absl::StatusOr<isa::Target> ChooseTarget(const Declarations& declared,
                                         const std::optional<isa::Target>& arch) {
  if (declared.targets.empty()) return arch.value_or(isa::Target());
  if (!arch) return isa::ParseTarget(declared.targets.front());
  for (const std::string& id : declared.targets) {
    const absl::StatusOr<isa::Target> target = isa::ParseTarget(id);
    if (target.ok() && target->CompatibleWith(*arch)) return target;
  }
  return ArchConflict(declared.targets.front(), *arch);
}

class AssemblyMap : public SourceMap {
 public:
  // The statements' offsets are addresses in the image.
  explicit AssemblyMap(mc::Assembly assembly) : assembly_(std::move(assembly)) {}

  std::vector<SourceLine> Find(uint64_t address) const override {
    const auto next = std::ranges::upper_bound(assembly_.statements, address, {}, &mc::Statement::offset);
    if (next == assembly_.statements.begin()) return {};
    const mc::Statement& statement = *std::prev(next);
    std::vector<SourceLine> lines = {LineAt(statement.position)};
    for (uint32_t call = statement.macro_call; call != mc::kNoMacroCall;
         call = assembly_.macro_calls[call].caller) {
      lines.push_back(LineAt(assembly_.macro_calls[call].position));
    }
    return lines;
  }

 private:
  SourceLine LineAt(mc::SourcePosition position) const {
    const bool is_included = position.file != 0 && position.file < assembly_.files.size();
    return {.file = is_included ? assembly_.files[position.file] : "", .line = position.line};
  }

  mc::Assembly assembly_;
};

void AttachStatements(mc::Assembly assembly, CodeObject& object) {
  std::map<uint32_t, uint64_t> section_addresses;
  for (const PlacedSection& section : object.placed_sections)
    section_addresses[section.index] = section.address;
  std::erase_if(assembly.statements,
                [&](const mc::Statement& s) { return !section_addresses.contains(s.section); });
  for (mc::Statement& statement : assembly.statements) {
    statement.offset += section_addresses[statement.section];
    if (statement.foreign_text.empty()) continue;
    object.text_instructions.push_back(
        {.address = statement.offset, .size = mc::kForeignBytes, .text = std::move(statement.foreign_text)});
  }
  object.source_map = std::make_shared<AssemblyMap>(std::move(assembly));
}

}  // namespace

absl::StatusOr<CodeObject> LoadSource(const InputFile& file, std::span<const InputFile> siblings,
                                      const OpenOptions& options) {
  const Declarations declared = Scan(file, siblings);
  if (!declared.preprocessor.ok()) return declared.preprocessor;

  mc::AssemblerOptions assembler{.defsyms = options.defsyms, .max_repeat = options.source_bytes.most};
  if (declared.wave_sizes.size() == 1) assembler.wave_size = *declared.wave_sizes.begin();
  uint64_t source_bytes = file.bytes.size();
  assembler.find_include = [&](std::string_view name) -> std::optional<std::string_view> {
    const InputFile* included = FindSibling(siblings, name);
    if (included == nullptr) return std::nullopt;
    source_bytes = std::max(source_bytes, included->bytes.size());
    if (source_bytes > options.source_bytes.most) return std::nullopt;
    return included->bytes;
  };
  // Refuses the source, with the targets that would take it if it declares none.
  const auto refuse = [&](const absl::Status& status) {
    if (declared.is_version_2) return RefuseVersion2Source();
    if (!declared.targets.empty() || !absl::IsInvalidArgument(status)) return status;
    const std::string targets = TargetsThatAssemble(file.bytes, assembler);
    if (targets.empty()) return status;
    return absl::InvalidArgumentError(std::string(status.message()) + "; it assembles for " + targets);
  };
  if (declared.targets.empty() && !options.arch)
    return refuse(
        absl::InvalidArgumentError("the source has no .amdgcn_target; name its processor with --arch"));
  const absl::StatusOr<isa::Target> target = ChooseTarget(declared, options.arch);
  if (!target.ok()) return target.status();
  assembler.target = *target;
  absl::StatusOr<mc::Assembly> assembly = mc::Assemble(file.name, file.bytes, assembler);
  if (absl::Status status = options.source_bytes.Check(source_bytes, "bytes of included source");
      !status.ok()) {
    return status;
  }
  if (!assembly.ok()) return refuse(assembly.status());

  const std::string elf = std::move(assembly->elf);
  absl::StatusOr<CodeObject> object = LoadElf({.view = elf}, options, BareCode::kCheck);
  if (!object.ok()) return object;
  object->target = *target;
  for (Kernel& kernel : object->kernels) {
    if (!kernel.has_descriptor) kernel.descriptor.wave_size = assembly->wave_size;
  }
  AttachStatements(*std::move(assembly), *object);
  return object;
}

}  // namespace wavegate::object

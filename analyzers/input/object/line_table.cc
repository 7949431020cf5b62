#include "analyzers/input/object/line_table.h"

#include <algorithm>
#include <filesystem>

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"

namespace wavegate::object {
namespace {

using llvm::DILineInfoSpecifier;

// Damaged debug information costs only the lines.
void Ignore(llvm::Error error) { llvm::consumeError(std::move(error)); }

// LLVM applies relocations to the debug information, and ends the process at one that is malformed.
bool HasSoundRelocations(const Elf& elf) {
  return std::ranges::all_of(elf.sections, [&](const ElfSection& section) {
    if (section.sh_type == llvm::ELF::SHT_REL || section.sh_type == llvm::ELF::SHT_CREL) return false;
    if (section.sh_type != llvm::ELF::SHT_RELA) return true;
    const auto relocations = Checked(elf.file.relas(section));
    if (!relocations.ok() || section.sh_link >= elf.sections.size()) return false;
    const auto symbols = Checked(elf.file.symbols(&elf.sections[section.sh_link]));
    return symbols.ok() && std::ranges::all_of(*relocations, [&](const auto& relocation) {
             return relocation.getSymbol(/*isMips64EL=*/false) < symbols->size();
           });
  });
}

std::string Normalised(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

class LineTables : public SourceMap {
 public:
  LineTables(SharedBytes bytes, const std::vector<PlacedSection>& placed_sections)
      : bytes_(std::move(bytes)), layout_{.placed_sections = placed_sections} {}

  std::vector<SourceLine> Find(uint64_t address) const override {
    if (file_ == nullptr) {
      auto file =
          Checked(llvm::object::ObjectFile::createELFObjectFile(llvm::MemoryBufferRef(bytes_.view, "")));
      if (!file.ok()) return {};
      file_ = *std::move(file);
      dwarf_ = llvm::DWARFContext::create(*file_, llvm::DWARFContext::ProcessDebugRelocations::Process,
                                          nullptr, "", Ignore, Ignore);
    }
    llvm::object::SectionedAddress at{.Address = layout_.PrintedAddress(address)};
    if (const PlacedSection* section = layout_.SectionAt(address)) at.SectionIndex = section->index;
    if (layout_.placed_sections.empty()) {
      if (std::vector<SourceLine> frames = InlinedFrames(at); !frames.empty()) return frames;
    }
    // The sections of a relocatable object all start at 0, so an address alone does not pick a unit.
    for (const std::unique_ptr<llvm::DWARFUnit>& unit : dwarf_->compile_units()) {
      const auto table = Checked(dwarf_->getLineTableForUnit(unit.get(), Ignore));
      llvm::DILineInfo info;
      if (table.ok() && *table != nullptr &&
          (*table)->getFileLineInfoForAddress(
              at, /*Approximate=*/layout_.placed_sections.empty(), unit->getCompilationDir(),
              DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, info) &&
          info.Line != 0) {
        return {{.file = Normalised(info.FileName), .line = info.Line}};
      }
    }
    return {};
  }

 private:
  std::vector<SourceLine> InlinedFrames(llvm::object::SectionedAddress at) const {
    // An instruction that serves two lines has none, and gets that of the one before it.
    const llvm::DIInliningInfo inlined =
        dwarf_->getInliningInfoForAddress(at, {DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
                                               llvm::DINameKind::ShortName, /*ApproximateLine=*/true});
    std::vector<SourceLine> frames;
    for (uint32_t i = 0; i < inlined.getNumberOfFrames(); ++i) {
      const llvm::DILineInfo& frame = inlined.getFrame(i);
      const bool is_named = frame.FunctionName != llvm::DILineInfo::BadString;
      if (frame.Line != 0)
        frames.push_back({Normalised(frame.FileName), frame.Line, is_named ? frame.FunctionName : ""});
    }
    return frames;
  }

  SharedBytes bytes_;
  CodeObject layout_;
  mutable std::unique_ptr<llvm::object::ObjectFile> file_;
  mutable std::unique_ptr<llvm::DWARFContext> dwarf_;
};

}  // namespace

std::shared_ptr<const SourceMap> ReadLineTables(const Elf& elf, const SharedBytes& bytes,
                                                const std::vector<PlacedSection>& placed_sections) {
  if (elf.FindSection(".debug_line") == nullptr || !HasSoundRelocations(elf)) return nullptr;
  return std::make_shared<LineTables>(bytes, placed_sections);
}

}  // namespace wavegate::object

#include "analyzers/input/object/elf_loader.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "analyzers/input/object/descriptor.h"
#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/image.h"
#include "analyzers/input/object/line_table.h"
#include "analyzers/input/object/metadata.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"

namespace wavegate::object {
namespace {

using namespace llvm::ELF;  // NOLINT(google-build-using-namespace): its constants are all prefixed.

isa::Feature FeatureIn(uint32_t flags, uint32_t mask, uint32_t off, uint32_t on) {
  if ((flags & mask) == on) return isa::Feature::kOn;
  return (flags & mask) == off ? isa::Feature::kOff : isa::Feature::kAny;
}

std::string ProcessorName(std::string_view bytes, uint32_t machine) {
  // LLVM's lookup has no answer for a number that is reserved or newer than itself.
  constexpr auto kReserved = std::to_array<uint32_t>({0x27, 0x40, 0x4b, 0x4d, 0x50, 0x56, 0x57});
  const bool named = machine >= EF_AMDGPU_MACH_AMDGCN_FIRST && machine <= EF_AMDGPU_MACH_AMDGCN_GFX1153 &&
                     !llvm::is_contained(kReserved, machine);
  if (named) {
    const auto file =
        Checked(llvm::object::ObjectFile::createELFObjectFile(llvm::MemoryBufferRef(bytes, "")));
    if (file.ok()) return (*file)->tryGetCPUName().value_or("").str();
  }
  // The metadata names it too.
  const llvm::StringRef name = llvm::StringRef(bytes).split("amdhsa--").second.take_while(llvm::isAlnum);
  if (name.starts_with("gfx")) return name.take_front(16).str();
  return absl::StrFormat("an unknown processor (0x%x in e_flags)", machine);
}

// Finds the kernels and functions of one file.
class CodeFinder {
 public:
  CodeFinder(const Elf& elf, const Image& image, CodeObject& object)
      : elf_(elf), image_(image), object_(object) {}

  absl::Status ReadSymbols() {
    auto table = std::ranges::find(elf_.sections, SHT_SYMTAB, &ElfSection::sh_type);
    if (table == elf_.sections.end())
      table = std::ranges::find(elf_.sections, SHT_DYNSYM, &ElfSection::sh_type);
    if (table == elf_.sections.end()) return absl::OkStatus();
    const auto symbols = Checked(elf_.file.symbols(&*table));
    if (!symbols.ok()) return symbols.status();
    const auto names = Checked(elf_.file.getStringTableForSymtab(*table));
    if (!names.ok()) return names.status();
    for (const ElfSymbol& symbol : *symbols) {
      if (absl::Status status = ReadSymbol(symbol, *names); !status.ok()) return status;
    }
    return absl::OkStatus();
  }

  // Each global symbol starts a kernel, and so does each section.
  void MakeKernelsOfBareCode() {
    is_bare_ = true;
    for (const auto& [begin, end] : CodeSections()) starts_.try_emplace(begin);
    for (const auto& [address, start] : starts_) {
      if (address >= image_.bytes.size()) break;
      object_.kernels.push_back(
          {.name = start.name.empty() ? "snippet" : start.name.str(), .address = address});
    }
  }

  // Cuts the code sections up at every start. Assembly kernels have symbols of size 0.
  absl::Status MeasureCode() {
    const std::map<uint64_t, uint64_t> sections = CodeSections();
    for (const auto& [begin, end] : sections) starts_.try_emplace(begin);
    std::ranges::sort(object_.kernels, {}, [](const Kernel& k) { return std::tie(k.address, k.name); });
    for (const Kernel& kernel : object_.kernels) starts_.try_emplace(kernel.address);

    for (auto start = starts_.begin(); start != starts_.end(); ++start) {
      const uint64_t address = start->first;
      const auto kernels = std::ranges::equal_range(object_.kernels, address, {}, &Kernel::address);
      const auto next_section = sections.upper_bound(address);
      uint64_t end = next_section == sections.begin() ? 0 : std::prev(next_section)->second;
      if (address >= end) {
        if (kernels.empty()) continue;
        return Damaged("kernel " + kernels.front().name + " starts outside the code");
      }
      if (std::next(start) != starts_.end()) end = std::min(end, std::next(start)->first);

      // Bare code need not end in a branch, so what looks like padding may be its last literal.
      const uint64_t declared = is_bare_ ? end - address : start->second.size;
      const uint64_t size = declared != 0 ? std::min(declared, end - address) : UnpaddedSize(address, end);
      for (Kernel& kernel : kernels) kernel.size = size;
      if (kernels.empty()) AddFunction(address, size);
      if (declared != 0) AddFunction(address + size, UnpaddedSize(address + size, end));
    }
    return absl::OkStatus();
  }

 private:
  struct Start {
    llvm::StringRef name;
    uint64_t size = 0;
  };

  absl::Status ReadSymbol(const ElfSymbol& symbol, llvm::StringRef names) {
    const std::optional<uint64_t> address = image_.AddressOf(elf_, symbol);
    if (!address) return absl::OkStatus();
    const bool in_code = (elf_.sections[symbol.st_shndx].sh_flags & SHF_EXECINSTR) != 0;
    const bool is_label = symbol.getType() == STT_NOTYPE && symbol.getBinding() == STB_LOCAL;
    if (is_label) return absl::OkStatus();
    absl::StatusOr<llvm::StringRef> name = Checked(symbol.getName(names));
    if (!name.ok()) return name.status();
    if (name->consume_back(".kd")) return AddKernel(*name, *address);
    if (!in_code && symbol.getType() == STT_OBJECT && *address <= image_.bytes.size() &&
        symbol.st_size <= image_.bytes.size() - *address) {
      object_.variables.push_back({name->str(), *address, symbol.st_size});
    }
    if (in_code && symbol.getType() != STT_SECTION)
      starts_.try_emplace(*address, Start{*name, symbol.st_size});
    return absl::OkStatus();
  }

  absl::Status AddKernel(llvm::StringRef name, uint64_t descriptor_address) {
    if (descriptor_address > image_.bytes.size() ||
        image_.bytes.size() - descriptor_address < kDescriptorBytes) {
      return Damaged("the descriptor of kernel " + name.str() + " lies outside its section");
    }
    const DescriptorBytes bytes =
        std::span(image_.bytes).subspan(descriptor_address).first<kDescriptorBytes>();
    const isa::KernelDescriptor descriptor = ReadDescriptor(bytes, object_.target);
    object_.kernels.push_back({.name = name.str(),
                               .address = descriptor_address + EntryOffset(bytes),
                               .has_descriptor = true,
                               .is_whole = true,
                               .descriptor = descriptor,
                               .descriptor_settings = Settings(bytes, object_.target),
                               .kernarg_bytes = descriptor.kernarg_bytes});
    return absl::OkStatus();
  }

  void AddFunction(uint64_t address, uint64_t size) {
    if (size == 0) return;
    object_.functions.push_back(
        {.address = address,
         .size = size,
         .address_taken = std::ranges::binary_search(image_.stored_addresses, address)});
  }

  // Assemblers and linkers pad with zeros, s_nop 0 or s_code_end.
  uint64_t UnpaddedSize(uint64_t begin, uint64_t end) const {
    constexpr uint32_t kNop = 0xbf800000;
    constexpr uint32_t kCodeEnd = 0xbf9f0000;
    for (; end - begin >= sizeof(uint32_t); end -= sizeof(uint32_t)) {
      const uint32_t word = llvm::support::endian::read32le(&image_.bytes[end - sizeof(uint32_t)]);
      if (word != 0 && word != kNop && word != kCodeEnd) break;
    }
    return end - begin;
  }

  // The end of each, by its beginning.
  std::map<uint64_t, uint64_t> CodeSections() const {
    std::map<uint64_t, uint64_t> sections;
    for (size_t i = 0; i < elf_.sections.size(); ++i) {
      const std::optional<uint64_t> address = image_.section_addresses[i];
      const ElfSection& section = elf_.sections[i];
      if (!address || (section.sh_flags & SHF_EXECINSTR) == 0 || section.sh_size == 0) continue;
      sections[*address] = *address + section.sh_size;
    }
    return sections;
  }

  const Elf& elf_;
  const Image& image_;
  CodeObject& object_;
  std::map<uint64_t, Start> starts_;
  bool is_bare_ = false;
};

std::vector<PlacedSection> PlacedSections(const Elf& elf, const Image& image) {
  std::vector<PlacedSection> placed;
  for (uint32_t i = 0; elf.IsRelocatable() && i < elf.sections.size(); ++i) {
    if (const std::optional<uint64_t> address = image.section_addresses[i]) placed.push_back({i, *address});
  }
  return placed;
}

// Compilers sign their work.
bool IsCompiled(const Elf& elf) {
  const ElfSection* comment = elf.FindSection(".comment");
  if (comment == nullptr) return false;
  const auto text = Checked(elf.file.getSectionContents(*comment));
  return text.ok() && llvm::toStringRef(*text).contains("clang version");
}

}  // namespace

absl::StatusOr<isa::Target> ElfTarget(std::string_view elf) {
  const absl::StatusOr<ElfFile> file = Checked(ElfFile::create(elf));
  if (!file.ok()) return file.status();
  const ElfFile::Elf_Ehdr& header = file->getHeader();
  if (!header.checkMagic() || header.e_machine != EM_AMDGPU)
    return Damaged("a code object is not AMDGPU ELF");
  if (header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA) {
    return absl::UnimplementedError("a graphics or Mesa runtime rather than HSA");
  }
  const int abi = header.e_ident[EI_ABIVERSION];
  if (abi == ELFABIVERSION_AMDGPU_HSA_V2) return absl::UnimplementedError("code object version 2");
  const uint32_t flags = header.e_flags;
  isa::Target target{.processor = isa::FindProcessor(flags & EF_AMDGPU_MACH)};
  if (target.processor == nullptr)
    return absl::UnimplementedError(ProcessorName(elf, flags & EF_AMDGPU_MACH));
  if (abi == ELFABIVERSION_AMDGPU_HSA_V3) {
    // Version 3 cannot tell "off" from "not supported".
    if ((flags & EF_AMDGPU_FEATURE_XNACK_V3) != 0) target.xnack = isa::Feature::kOn;
    if ((flags & EF_AMDGPU_FEATURE_SRAMECC_V3) != 0) target.sramecc = isa::Feature::kOn;
    return target;
  }
  target.xnack = FeatureIn(flags, EF_AMDGPU_FEATURE_XNACK_V4, EF_AMDGPU_FEATURE_XNACK_OFF_V4,
                           EF_AMDGPU_FEATURE_XNACK_ON_V4);
  target.sramecc = FeatureIn(flags, EF_AMDGPU_FEATURE_SRAMECC_V4, EF_AMDGPU_FEATURE_SRAMECC_OFF_V4,
                             EF_AMDGPU_FEATURE_SRAMECC_ON_V4);
  return target;
}

absl::StatusOr<CodeObject> LoadElf(const SharedBytes& bytes, const OpenOptions& options, BareCode bare_code) {
  const absl::StatusOr<isa::Target> target = ElfTarget(bytes.view);
  if (!target.ok()) return target.status();
  const absl::StatusOr<Elf> elf = Elf::Parse(bytes.view);
  if (!elf.ok()) return elf.status();
  if (elf->sections.empty()) return Damaged("it has no section headers");
  absl::StatusOr<Image> image = LoadImage(*elf, options.unpacked_bytes);
  if (!image.ok()) return image.status();

  CodeObject object{.target = *target, .placed_sections = PlacedSections(*elf, *image)};
  CodeFinder finder(*elf, *image, object);
  absl::Status status = finder.ReadSymbols();
  if (object.kernels.empty() && bare_code == BareCode::kCheck) finder.MakeKernelsOfBareCode();
  if (status.ok()) status = options.kernels.Check(object.kernels.size(), "kernels in one code object");
  if (status.ok()) status = finder.MeasureCode();
  if (status.ok()) status = ReadMetadata(*elf, object.kernels);
  if (!status.ok()) return status;
  object.image = std::move(image->bytes);
  object.writable_from = image->writable_from;
  object.pointers = std::move(image->pointers);
  object.is_compiled = IsCompiled(*elf);
  object.source_map = ReadLineTables(*elf, bytes, object.placed_sections);
  return object;
}

}  // namespace wavegate::object

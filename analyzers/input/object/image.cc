#include "analyzers/input/object/image.h"

#include <algorithm>
#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "analyzers/isa/load_address.h"
#include "llvm/Support/MathExtras.h"

namespace wavegate::object {
namespace {

using namespace llvm::ELF;  // NOLINT(google-build-using-namespace): its constants are all prefixed.

constexpr uint64_t kUndefinedAddress = 0x7fff'0000'0000;
// Keeps code aligned as the hardware needs it, whatever the section header asks for.
constexpr uint64_t kSectionAlignment = 256;

bool IsLoaded(const ElfSection& section) {
  return (section.sh_flags & SHF_ALLOC) != 0 &&
         (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_NOBITS);
}

absl::Status PlaceSections(const Elf& elf, const Limit& limit, Image& image) {
  uint64_t end = 0;
  for (const ElfSection& section : elf.sections) {
    std::optional<uint64_t>& address = image.section_addresses.emplace_back();
    if (!IsLoaded(section)) continue;
    address = elf.IsRelocatable() ? llvm::alignTo(end, kSectionAlignment) : uint64_t{section.sh_addr};
    if ((section.sh_flags & SHF_WRITE) != 0) image.writable_from = std::min(image.writable_from, *address);
    end = std::max(end, llvm::SaturatingAdd<uint64_t>(*address, section.sh_size));
    if (absl::Status status = limit.Check(end, "bytes of loaded code and data"); !status.ok()) return status;
  }
  image.bytes.resize(end);
  for (size_t i = 0; i < elf.sections.size(); ++i) {
    const std::optional<uint64_t> address = image.section_addresses[i];
    if (!address || elf.sections[i].sh_type == SHT_NOBITS) continue;
    const auto contents = Checked(elf.file.getSectionContents(elf.sections[i]));
    if (!contents.ok()) return contents.status();
    std::ranges::copy(*contents, image.bytes.data() + *address);
  }
  return absl::OkStatus();
}

class Relocator {
 public:
  Relocator(const Elf& elf, Image& image) : elf_(elf), image_(image) {}

  absl::Status ApplyTable(const ElfSection& table) {
    uint64_t base = 0;
    if (elf_.IsRelocatable()) {
      if (table.sh_info >= elf_.sections.size()) return Damaged("relocations name a missing section");
      const std::optional<uint64_t> section_address = image_.section_addresses[table.sh_info];
      if (!section_address) return absl::OkStatus();
      base = *section_address;
    } else if ((table.sh_flags & SHF_ALLOC) == 0) {
      return absl::OkStatus();  // The linker has applied these.
    }
    if (table.sh_link >= elf_.sections.size()) return Damaged("relocations name a missing symbol table");
    const auto relocations = Checked(elf_.file.relas(table));
    if (!relocations.ok()) return relocations.status();
    for (const ElfFile::Elf_Rela& relocation : *relocations) {
      const auto symbol = Checked(elf_.file.getRelocationSymbol(relocation, &elf_.sections[table.sh_link]));
      if (!symbol.ok()) return symbol.status();
      if (IsMissingConstant(relocation, *symbol)) return RefuseConstant(**symbol, table);
      const uint32_t type = relocation.getType(false);
      const bool is_in_image =
          type == R_AMDGPU_RELATIVE64 || (*symbol != nullptr && image_.AddressOf(elf_, **symbol));
      absl::Status status = Apply(type, base + relocation.r_offset, ValueOf(*symbol), relocation.r_addend,
                                  is_in_image ? isa::kLoadAddress : 0);
      if (!status.ok()) return status;
    }
    return absl::OkStatus();
  }

 private:
  // A bare name as an operand. References to another file's functions and variables come in two halves.
  static bool IsMissingConstant(const ElfFile::Elf_Rela& relocation, const ElfSymbol* symbol) {
    const uint32_t type = relocation.getType(false);
    return (type == R_AMDGPU_REL32 || type == R_AMDGPU_ABS32) && symbol != nullptr && symbol->isUndefined();
  }

  absl::Status RefuseConstant(const ElfSymbol& symbol, const ElfSection& table) const {
    const auto names = Checked(elf_.file.getStringTableForSymtab(elf_.sections[table.sh_link]));
    const auto name = names.ok() ? Checked(symbol.getName(*names)) : names;
    if (!name.ok()) return name.status();
    return absl::InvalidArgumentError("nothing defines the operand " + name->str() +
                                      "; assemble the source with --defsym " + name->str() + "=VALUE");
  }

  uint64_t ValueOf(const ElfSymbol* symbol) const {
    if (symbol == nullptr) return 0;
    if (symbol->isAbsolute()) return symbol->st_value;
    return image_.AddressOf(elf_, *symbol).value_or(kUndefinedAddress);
  }

  // The formulas are those of "Relocation Records" in LLVM's AMDGPU user guide.
  absl::Status Apply(uint32_t type, uint64_t place, uint64_t symbol, uint64_t addend, uint64_t load_address) {
    const uint64_t value = symbol + addend;
    switch (type) {
      case R_AMDGPU_NONE:
        return absl::OkStatus();
      case R_AMDGPU_ABS32_LO:
      case R_AMDGPU_ABS32:
        image_.stored_addresses.push_back(value);
        return Store(place, value, 4);
      case R_AMDGPU_ABS32_HI:
        return Store(place, (load_address + value) >> 32, 4);
      case R_AMDGPU_ABS64:
      case R_AMDGPU_RELATIVE64:
        image_.stored_addresses.push_back(value);
        if (load_address != 0) image_.pointers.push_back(place);
        return Store(place, load_address + value, 8);
      case R_AMDGPU_REL32:
      case R_AMDGPU_REL32_LO:
        return Store(place, value - place, 4);
      case R_AMDGPU_REL32_HI:
        return Store(place, (value - place) >> 32, 4);
      case R_AMDGPU_REL64:
        return Store(place, value - place, 8);
      case R_AMDGPU_REL16:
        return Store(place, (value - place - 4) / 4, 2);
      case R_AMDGPU_GOTPCREL:
      case R_AMDGPU_GOTPCREL32_LO:
        return Store(place, GotEntry(symbol, load_address) + addend - place, 4);
      case R_AMDGPU_GOTPCREL32_HI:
        return Store(place, (GotEntry(symbol, load_address) + addend - place) >> 32, 4);
      default:
        return absl::InvalidArgumentError("unsupported relocation type " + std::to_string(type));
    }
  }

  absl::Status Store(uint64_t place, uint64_t value, size_t bytes) {
    if (place > image_.bytes.size() || bytes > image_.bytes.size() - place) {
      return Damaged("a relocation lies outside its section");
    }
    std::memcpy(&image_.bytes[place], &value, bytes);
    return absl::OkStatus();
  }

  // The global offset table grows at the end of the image.
  uint64_t GotEntry(uint64_t symbol, uint64_t load_address) {
    const auto [entry, is_new] = got_.try_emplace(symbol, llvm::alignTo(image_.bytes.size(), sizeof symbol));
    if (is_new) {
      image_.bytes.resize(entry->second + sizeof symbol);
      const uint64_t loaded = load_address + symbol;
      std::memcpy(&image_.bytes[entry->second], &loaded, sizeof loaded);
      image_.stored_addresses.push_back(symbol);
      if (load_address != 0) image_.pointers.push_back(entry->second);
    }
    return entry->second;
  }

  const Elf& elf_;
  Image& image_;
  absl::flat_hash_map<uint64_t, uint64_t> got_;
};

}  // namespace

std::optional<uint64_t> Image::AddressOf(const Elf& elf, const ElfSymbol& symbol) const {
  if (symbol.st_shndx >= std::min<size_t>(section_addresses.size(), SHN_LORESERVE)) return std::nullopt;
  const std::optional<uint64_t> section = section_addresses[symbol.st_shndx];
  if (!section) return std::nullopt;
  return (elf.IsRelocatable() ? *section : 0) + symbol.st_value;
}

absl::StatusOr<Image> LoadImage(const Elf& elf, const Limit& limit) {
  Image image;
  if (absl::Status status = PlaceSections(elf, limit, image); !status.ok()) return status;
  Relocator relocator(elf, image);
  for (const ElfSection& section : elf.sections) {
    if (section.sh_type != SHT_RELA) continue;
    if (absl::Status status = relocator.ApplyTable(section); !status.ok()) return status;
  }
  std::ranges::sort(image.stored_addresses);
  image.writable_from = std::min<uint64_t>(image.writable_from, image.bytes.size());
  return image;
}

}  // namespace wavegate::object

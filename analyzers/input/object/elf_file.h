// LLVM's ELF reader, with statuses for errors. Internal to object/.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "llvm/Object/ELF.h"

namespace wavegate::object {

using ElfFile = llvm::object::ELF64LEFile;
using ElfSection = ElfFile::Elf_Shdr;
using ElfSymbol = ElfFile::Elf_Sym;

inline absl::Status Damaged(const std::string& detail) {
  return absl::InvalidArgumentError("the file is truncated or damaged (" + detail +
                                    "); copy or build it again");
}

template <typename T>
absl::StatusOr<T> Checked(llvm::Expected<T> value) {
  if (!value) return Damaged(llvm::toString(value.takeError()));
  return std::move(*value);
}

// An ELF file whose section table is known to be in bounds.
struct Elf {
  static absl::StatusOr<Elf> Parse(std::string_view bytes) {
    const absl::StatusOr<ElfFile> file = Checked(ElfFile::create(bytes));
    if (!file.ok()) return file.status();
    const auto sections = Checked(file->sections());
    if (!sections.ok()) return sections.status();
    return Elf{.file = *file, .sections = *sections};
  }

  bool IsRelocatable() const { return file.getHeader().e_type == llvm::ELF::ET_REL; }

  // Null if there is none.
  const ElfSection* FindSection(llvm::StringRef name) const {
    for (const ElfSection& section : sections) {
      if (Checked(file.getSectionName(section)).value_or("") == name) return &section;
    }
    return nullptr;
  }

  ElfFile file;
  std::span<const ElfSection> sections;
};

}  // namespace wavegate::object

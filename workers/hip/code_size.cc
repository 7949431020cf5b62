#include "workers/hip/code_size.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "workers/hip/call.h"

namespace wavegate::hip {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";

template <typename Value>
Value Read(const char* at) {
  Value value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

uint64_t ElfSize(const char* bytes) {
  const auto header = Read<Elf64_Ehdr>(bytes);
  uint64_t size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = Read<Elf64_Shdr>(bytes + header.e_shoff + i * sizeof(Elf64_Shdr));
    if (section.sh_type != SHT_NOBITS) size = std::max(size, section.sh_offset + section.sh_size);
  }
  return size;
}

uint64_t BundleSize(const char* bytes) {
  struct Entry {
    uint64_t offset, size, id_bytes;
  };
  uint64_t size = 0;
  uint64_t at = kBundleMagic.size() + sizeof(uint64_t);
  for (auto left = Read<uint64_t>(bytes + kBundleMagic.size()); left > 0; --left) {
    const auto entry = Read<Entry>(bytes + at);
    at += sizeof entry + entry.id_bytes;
    size = std::max({size, at, entry.offset + entry.size});
  }
  return size;
}

}  // namespace

std::string_view CodeAt(const void* start) {
  Require(start != nullptr);
  const auto* bytes = static_cast<const char*>(start);
  const auto starts_with = [&](std::string_view magic) {
    return std::strncmp(bytes, magic.data(), magic.size()) ==
           0;  // NOLINT(bugprone-suspicious-stringview-data-usage)
  };
  if (starts_with(ELFMAG)) return {bytes, ElfSize(bytes)};
  if (starts_with(kBundleMagic)) return {bytes, BundleSize(bytes)};
  Require(starts_with("CCOB"), kInvalidImage);
  const auto version = Read<uint16_t>(bytes + 4);
  if (version < 2) Lacks("a compressed bundle of version 1, which does not give its length");
  return {bytes, version == 2 ? Read<uint32_t>(bytes + 8) : Read<uint64_t>(bytes + 8)};
}

}  // namespace wavegate::hip

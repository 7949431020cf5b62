#include "analyzers/input/object/bundle.h"

#include <algorithm>
#include <array>

#include "analyzers/input/object/elf_file.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/OffloadBundle.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"

namespace wavegate::object {
namespace {

using CompressedHeader = llvm::object::CompressedOffloadBundle::CompressedBundleHeader;

constexpr std::string_view kPlainMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
// By version, from 1.
constexpr auto kCompressedHeaderBytes = std::to_array<size_t>({20, 24, 32});

struct PlainBundle {
  std::vector<BundleEntry> entries;
  size_t size = 0;
};

absl::StatusOr<PlainBundle> ParsePlain(const SharedBytes& bytes) {
  if (!bytes.view.starts_with(kPlainMagic)) return Damaged("an offload bundle lacks its magic number");
  llvm::DataExtractor data(llvm::StringRef(bytes.view), /*IsLittleEndian=*/true, /*AddressSize=*/8);
  llvm::DataExtractor::Cursor cursor(kPlainMagic.size());
  PlainBundle bundle;
  bool in_bounds = true;
  for (uint64_t left = data.getU64(cursor); left > 0 && cursor && in_bounds; --left) {
    const uint64_t offset = data.getU64(cursor);
    const uint64_t size = data.getU64(cursor);
    const uint64_t id_size = data.getU64(cursor);
    const llvm::StringRef id = data.getBytes(cursor, id_size);
    in_bounds = size == 0 || data.isValidOffsetForDataOfSize(offset, size);
    if (!in_bounds || size == 0) continue;
    bundle.size = std::max(bundle.size, offset + size);
    if (id.starts_with("host-")) continue;
    bundle.entries.push_back({.id = id.str(), .bytes = {bytes.view.substr(offset, size), bytes.owner}});
  }
  bundle.size = std::max(bundle.size, cursor.tell());
  if (llvm::errorToBool(cursor.takeError()) || !in_bounds) return Damaged("an offload bundle ends too early");
  return bundle;
}

// LLVM assumes that the version is one that it knows.
absl::StatusOr<CompressedHeader> ParseCompressed(std::string_view bytes) {
  if (bytes.size() < kCompressedHeaderBytes.front()) return Damaged("a compressed bundle ends too early");
  const size_t version = llvm::support::endian::read16le(&bytes[kCompressedMagic.size()]);
  if (version >= 1 && version <= kCompressedHeaderBytes.size())
    return Checked(CompressedHeader::tryParse(bytes));
  return absl::InvalidArgumentError("this compressed offload bundle has version " + std::to_string(version) +
                                    ", and wavegate reads 1 to 3; build it with --no-offload-compress");
}

absl::StatusOr<size_t> BundleSize(std::string_view bytes) {
  if (!bytes.starts_with(kCompressedMagic)) {
    const absl::StatusOr<PlainBundle> bundle = ParsePlain({.view = bytes});
    if (!bundle.ok()) return bundle.status();
    return bundle->size;
  }
  const absl::StatusOr<CompressedHeader> header = ParseCompressed(bytes);
  if (!header.ok()) return header.status();
  // Version 1 does not give its size.
  const size_t size = header->FileSize.value_or(bytes.size());
  if (size > bytes.size() || size < kCompressedHeaderBytes.at(header->Version - 1)) {
    return Damaged("a compressed bundle of " + std::to_string(size) + " bytes has " +
                   std::to_string(bytes.size()));
  }
  return size;
}

absl::StatusOr<SharedBytes> Unpack(std::string_view bundle, const Limit& limit) {
  const absl::StatusOr<CompressedHeader> header = ParseCompressed(bundle);
  if (!header.ok()) return header.status();
  // LLVM's own routine for bundles would copy the result once more.
  return Decompress(header->CompressionFormat, bundle.substr(kCompressedHeaderBytes.at(header->Version - 1)),
                    header->UncompressedFileSize, limit);
}

absl::Status NoFatBinary(const Elf& elf) {
  if (elf.FindSection(".nv_fatbin") != nullptr) {
    return absl::InvalidArgumentError(
        "this is a host binary with NVIDIA CUDA code; wavegate checks AMD GPU code");
  }
  // A file of debugging information keeps the contents of neither.
  const ElfSection* text = elf.FindSection(".text");
  if (elf.FindSection(".hip_fatbin") != nullptr && text != nullptr &&
      text->sh_type != llvm::ELF::SHT_NOBITS) {
    return absl::InvalidArgumentError(
        "the GPU code of this host binary has been taken out, and it does not say where to; check the file "
        "that holds the code");
  }
  for (const ElfSection& section : elf.sections) {
    const llvm::StringRef name = Checked(elf.file.getSectionName(section)).value_or("");
    if (name == ".llvm.offloading" || name.starts_with(kPlainMagic)) {
      return absl::InvalidArgumentError("this host binary holds its GPU code in " + name.str() +
                                        ", which wavegate does not read; link it, or extract the code "
                                        "objects with llvm-objdump --offloading");
    }
  }
  return absl::NotFoundError("this is a host binary with no AMD GPU code: it has no .hip_fatbin section");
}

}  // namespace

bool IsBundle(std::string_view bytes) {
  return bytes.starts_with(kPlainMagic) || kPlainMagic.starts_with(bytes) ||
         bytes.starts_with(kCompressedMagic);
}

absl::StatusOr<std::vector<std::string_view>> SplitBundles(std::string_view bytes) {
  std::vector<std::string_view> bundles;
  while (!bytes.empty()) {
    const absl::StatusOr<size_t> size = BundleSize(bytes);
    if (!size.ok()) return size.status();
    bundles.push_back(bytes.substr(0, *size));
    // The linker aligns each bundle with zeros.
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0', *size), bytes.size()));
  }
  return bundles;
}

absl::StatusOr<std::string_view> FindFatBinary(std::string_view host_elf) {
  const absl::StatusOr<Elf> elf = Elf::Parse(host_elf);
  if (!elf.ok()) return elf.status();
  const ElfSection* section = elf->FindSection(".hip_fatbin");
  if (section == nullptr || section->sh_type == llvm::ELF::SHT_NOBITS) return NoFatBinary(*elf);
  const auto contents = Checked(elf->file.getSectionContents(*section));
  if (!contents.ok()) return contents.status();
  return std::string_view(llvm::toStringRef(*contents));
}

absl::StatusOr<SharedBytes> Decompress(llvm::compression::Format format, std::string_view packed,
                                       uint64_t size, const Limit& limit) {
  if (absl::Status status = limit.Check(size, "unpacked bytes"); !status.ok()) return status;
  auto unpacked = std::make_shared<llvm::SmallVector<uint8_t, 0>>();
  if (llvm::Error error =
          llvm::compression::decompress(format, llvm::arrayRefFromStringRef(packed), *unpacked, size)) {
    return Damaged("its compressed code does not unpack: " + llvm::toString(std::move(error)));
  }
  return SharedBytes{.view = llvm::toStringRef(*unpacked), .owner = unpacked};
}

absl::StatusOr<std::vector<BundleEntry>> ReadBundle(std::string_view bundle, const Limit& unpacked_bytes) {
  const absl::StatusOr<SharedBytes> plain =
      bundle.starts_with(kCompressedMagic) ? Unpack(bundle, unpacked_bytes) : SharedBytes{.view = bundle};
  if (!plain.ok()) return plain.status();
  absl::StatusOr<PlainBundle> parsed = ParsePlain(*plain);
  if (!parsed.ok()) return parsed.status();
  return std::move(parsed->entries);
}

}  // namespace wavegate::object

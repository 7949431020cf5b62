#include "analyzers/input/object/identify.h"

#include <algorithm>
#include <array>
#include <string>

#include "analyzers/input/object/bundle.h"
#include "analyzers/input/object/capture_file.h"
#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/kpack.h"
#include "analyzers/input/object/text_lines.h"
#include "common/base/text.h"

namespace wavegate::object {
namespace {

using llvm::StringRef;
using namespace std::string_view_literals;

constexpr size_t kSniffedBytes = 4096;
constexpr char kExpected[] =
    "expected an AMD GPU code object, offload bundle, host library, assembly source or listing";

constexpr char kDeflated[] =
    "this is zlib data; if it is a Tensile .dat.zlib, give the .co file of the same name";

struct Signature {
  std::string_view magic;
  const char* refusal;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {kLfsPointerStart, kLfsPointerRefusal},
    {"\x50\xed\x55\xba", "this is an NVIDIA CUDA fat binary; wavegate checks AMD GPU code"},
    {"BC\xc0\xde", "this is LLVM bitcode, which has no waits yet; compile it to a code object"},
    {"; ModuleID", "this is LLVM IR, which has no waits yet; compile it to a code object"},
    {"\x03\x02\x23\x07", "this is SPIR-V, which has no waits yet; compile it to a code object"},
    {"!<arch>\n", "this is an ar archive; unpack it and check its members"},
    {"PK\x03\x04", "this is a zip archive; unpack it and check its contents"},
    {"\x1f\x8b", "this is gzip data; unpack it first"},
    {"\x28\xb5\x2f\xfd", "this is zstd data; unpack it first"},
    {"\xfd"
     "7zXZ",
     "this is xz data; unpack it first"},
    {"\x78\x9c", kDeflated},
    {"\x78\xda", kDeflated},
    {"MZ\x90\0"sv, "this is a Windows program; extract its code objects and check those"},
    {"\xff\xfe", "this is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "this is UTF-16 text; save it as UTF-8"},
});

absl::StatusOr<Format> IdentifyElf(std::string_view bytes) {
  if (bytes.size() < sizeof(ElfFile::Elf_Ehdr)) return Damaged("it ends within its ELF header");
  const absl::StatusOr<ElfFile> file = Checked(ElfFile::create(bytes));
  if (!file.ok()) return file.status();
  const ElfFile::Elf_Ehdr& header = file->getHeader();
  if (header.e_machine == llvm::ELF::EM_CUDA) {
    return absl::InvalidArgumentError("this is an NVIDIA CUDA binary (cubin); wavegate checks AMD GPU code");
  }
  if (header.getFileClass() != llvm::ELF::ELFCLASS64 || header.getDataEncoding() != llvm::ELF::ELFDATA2LSB) {
    return absl::InvalidArgumentError(std::string("this is a 32-bit or big-endian ELF file; ") + kExpected);
  }
  return header.e_machine == llvm::ELF::EM_AMDGPU ? Format::kCodeObject : Format::kHostElf;
}

// A small MessagePack map that opens with one of a library's keys.
bool IsTensileDescription(StringRef bytes) {
  const StringRef key = bytes.drop_front();
  return (bytes.front() & 0xf0) == 0x80 &&
         (key.starts_with("\xa9solutions") || key.starts_with("\xa7library"));
}

bool IsListingLine(StringRef line) {
  return line.starts_with("Disassembly of section ") || ParseListingLine(line).has_value();
}

bool IsAssemblyLine(StringRef line) {
  constexpr auto kDirectives = std::to_array<StringRef>({".amdgcn_", ".amdhsa_", ".include"});
  return StartsWithMnemonic(WithoutLabel(line)) ||
         std::ranges::any_of(kDirectives, [&](StringRef directive) { return line.starts_with(directive); });
}

absl::StatusOr<Format> IdentifyText(std::string_view bytes) {
  for (TextLines lines(bytes); lines.Next();) {
    const StringRef line = lines.text();
    if (line.starts_with(".target sm_")) {
      return absl::InvalidArgumentError("this is NVIDIA PTX; wavegate checks AMD GPU code");
    }
    if (IsListingLine(line)) return Format::kListing;
    if (IsAssemblyLine(line)) return Format::kAssembly;
  }
  return absl::InvalidArgumentError(std::string("this is text with no AMD GPU instruction; ") + kExpected +
                                    ", so compile any HIP, OpenCL or Triton source first");
}

}  // namespace

absl::StatusOr<Format> Identify(std::string_view bytes) {
  if (bytes.empty()) return absl::InvalidArgumentError("the file is empty");
  if (bytes.starts_with(llvm::ELF::ElfMagic)) return IdentifyElf(bytes);
  if (IsBundle(bytes)) return Format::kBundle;
  if (IsKpack(bytes)) return Format::kKpack;
  if (IsCapture(bytes)) return Format::kCapture;
  for (const Signature& signature : kSignatures) {
    if (bytes.starts_with(signature.magic)) return absl::InvalidArgumentError(signature.refusal);
  }
  if (IsTensileDescription(bytes)) {
    return absl::InvalidArgumentError(
        "this is a Tensile .dat file, which holds no code; give the .co file of the same name, or its "
        "folder");
  }
  if (bytes.substr(0, kSniffedBytes).find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError(std::string("this is binary data of an unknown kind; ") + kExpected);
  }
  const StringRef start = StringRef(bytes).take_front(kSniffedBytes);
  if (start.count('\r') > start.count('\n') * 2 + 1) {
    return absl::InvalidArgumentError(
        "its lines end in a bare carriage return; save it with LF or CRLF line endings");
  }
  return IdentifyText(bytes);
}

}  // namespace wavegate::object

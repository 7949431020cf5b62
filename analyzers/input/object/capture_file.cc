#include "analyzers/input/object/capture_file.h"

#include <array>

#include "analyzers/input/object/bundle.h"
#include "analyzers/input/object/elf_file.h"
#include "common/base/capture_format.h"
#include "common/base/status_macros.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"

namespace wavegate::object {
namespace {

constexpr std::string_view kVersion = "1\n";

absl::StatusOr<std::string> Part(std::string_view file, int number, const Limit& limit) {
  file.remove_prefix(kCaptureMagic.size());
  if (!file.starts_with(kVersion)) {
    return absl::InvalidArgumentError(
        "this capture is not of version 1; use the release of wavegate that wrote it, or a later one");
  }
  llvm::DataExtractor data(llvm::StringRef(file), /*IsLittleEndian=*/true, /*AddressSize=*/8);
  llvm::DataExtractor::Cursor cursor(kVersion.size());
  uint64_t size = 0;
  llvm::StringRef packed;
  for (int part = 0; part <= number; ++part) {
    size = data.getU64(cursor);
    const uint64_t packed_size = data.getU64(cursor);
    packed = data.getBytes(cursor, packed_size);
  }
  if (llvm::errorToBool(cursor.takeError())) return Damaged("the capture ends too early");
  WAVEGATE_ASSIGN_OR_RETURN(const SharedBytes bytes,
                            Decompress(llvm::compression::Format::Zstd, packed, size, limit));
  return std::string(bytes.view);
}

}  // namespace

bool IsCapture(std::string_view bytes) { return bytes.starts_with(kCaptureMagic); }

std::string PackCapturePart(std::string_view bytes) {
  llvm::SmallVector<uint8_t, 0> packed;
  llvm::compression::zstd::compress(llvm::arrayRefFromStringRef(bytes), packed,
                                    llvm::compression::zstd::BestSpeedCompression);
  const std::array<uint64_t, 2> sizes = {bytes.size(), packed.size()};
  return std::string(reinterpret_cast<const char*>(sizes.data()), sizeof sizes)
      .append(llvm::toStringRef(packed));
}

std::string CaptureFile(std::string_view packed_code, std::string_view packed_launch) {
  return std::string(kCaptureMagic).append(kVersion).append(packed_code).append(packed_launch);
}

absl::StatusOr<std::string> CapturedCode(std::string_view file, const Limit& unpacked_bytes) {
  return Part(file, 0, unpacked_bytes);
}

absl::StatusOr<std::string> CapturedLaunch(std::string_view file, const Limit& unpacked_bytes) {
  return Part(file, 1, unpacked_bytes);
}

}  // namespace wavegate::object

#include "analyzers/launch/file/npy.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"

namespace wavegate::launch {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLongestHeader = 1 << 16;

constexpr auto kDescriptions = std::to_array<std::pair<std::string_view, Type>>({
    {"i1", Type::kI8},
    {"u1", Type::kU8},
    {"b1", Type::kU8},
    {"V1", Type::kU8},
    {"i2", Type::kI16},
    {"u2", Type::kU16},
    {"V2", Type::kU16},
    {"i4", Type::kI32},
    {"u4", Type::kU32},
    {"i8", Type::kI64},
    {"u8", Type::kU64},
    {"f2", Type::kF16},
    {"f4", Type::kF32},
    {"f8", Type::kF64},
});

// The header is a Python dictionary, which is YAML once its tuple is a list.
absl::StatusOr<NpyFile> ReadHeader(std::string text) {
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  try {
    const YAML::Node header = YAML::Load(text);
    const auto description = header["descr"].as<std::string>();
    const auto* found = std::ranges::find_if(kDescriptions, [&](const auto& each) {
      return description.size() == 3 && description[0] != '>' && description.ends_with(each.first);
    });
    if (found == kDescriptions.end()) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "its elements are '%s'; save it with astype() as little-endian integers or floats", description));
    }
    if (header["fortran_order"].as<bool>()) {
      return absl::InvalidArgumentError("it is in Fortran order; save numpy.ascontiguousarray() of it");
    }
    return NpyFile{.array = {.type = found->second},
                   .extents = header["shape"].as<std::vector<uint64_t>>(),
                   .opaque = description[1] == 'V'};
  } catch (const YAML::Exception&) {
    return absl::InvalidArgumentError("its header does not describe a plain array");
  }
}

}  // namespace

absl::StatusOr<NpyFile> ReadNpy(std::string_view bytes) {
  constexpr size_t kLengthAt = 8;
  if (bytes.starts_with(kLfsPointerStart)) return absl::InvalidArgumentError(kLfsPointerRefusal);
  if (!bytes.starts_with(kMagic) || bytes.size() < kLengthAt + sizeof(uint32_t)) {
    return absl::InvalidArgumentError("it is not a .npy file; write it with numpy.save()");
  }
  const size_t length_bytes = bytes[kMagic.size()] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], length_bytes);
  bytes.remove_prefix(kLengthAt + length_bytes);
  if (length > std::min(bytes.size(), kLongestHeader)) {
    return absl::InvalidArgumentError("its header is cut short");
  }

  absl::StatusOr<NpyFile> file = ReadHeader(std::string(bytes.substr(0, length)));
  if (!file.ok()) return file;
  file->array.bytes = bytes.substr(length);
  const uint64_t needed = Buffer{.type = file->array.type, .extents = file->extents}.Bytes();
  if (file->array.bytes.size() != needed) {
    return absl::InvalidArgumentError(absl::StrFormat("it holds %d bytes of data, but its shape needs %d",
                                                      file->array.bytes.size(), needed));
  }
  return file;
}

std::string WriteNpy(const Buffer& buffer, std::span<const uint8_t> elements) {
  constexpr size_t kAlignment = 64;
  const auto describe = [](Type type) {
    return std::ranges::find(kDescriptions, type, [](const auto& each) { return each.second; });
  };
  const auto* description = describe(buffer.type);
  std::vector<float> widened;
  std::span<const std::byte> data = std::as_bytes(elements);
  if (description == kDescriptions.end()) {
    description = describe(Type::kF32);
    widened.resize(elements.size() / Info(buffer.type).bytes);
    Decode(buffer.type, elements.data(), std::span(widened));
    data = std::as_bytes(std::span(widened));
  }
  std::vector<uint64_t> extents = buffer.extents;
  if (buffer.slices > 1) extents.insert(extents.begin(), buffer.slices);
  std::string header =
      absl::StrFormat("{'descr': '<%s', 'fortran_order': False, 'shape': (%s%s), }", description->first,
                      absl::StrJoin(extents, ", "), extents.size() == 1 ? "," : "");
  // The magic, version 1.0 and the header's length come first, and a newline ends the header.
  const size_t prefix = kMagic.size() + 4;
  header.resize(((prefix + header.size()) / kAlignment * kAlignment) + kAlignment - prefix - 1, ' ');
  header += '\n';
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(reinterpret_cast<const char*>(data.data()), data.size());
}

}  // namespace wavegate::launch

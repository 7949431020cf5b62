#include "analyzers/launch/reference/expected.h"

#include <array>
#include <cstring>
#include <limits>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace wavegate::launch {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Elements decoded at a time, which fit in the first-level cache.
constexpr size_t kChunk = 2048;

std::string ElementName(const Buffer& buffer, uint64_t index) {
  std::vector<uint64_t> position(buffer.extents.size());
  for (size_t axis = position.size(); axis-- > 0;) {
    position[axis] = index % buffer.extents[axis];
    index /= buffer.extents[axis];
  }
  return absl::StrFormat("%s[%s]", buffer.name, absl::StrJoin(position, ", "));
}

double Error(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return 0;
  const double error = std::abs(actual - expected);
  return std::isnan(error) ? kInfinity : error;
}

// Sums the slices.
void DecodeChunk(const Buffer& buffer, std::span<const uint8_t> bytes, uint64_t start,
                 std::span<double> sums) {
  const uint32_t size = Info(buffer.type).bytes;
  Decode(buffer.type, &bytes[start * size], sums);
  for (uint64_t slice = 1; slice < buffer.slices; ++slice) {
    std::array<double, kChunk> part{};
    Decode(buffer.type, &bytes[((slice * buffer.Elements()) + start) * size],
           std::span(part).first(sums.size()));
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += part[i];
  }
}

}  // namespace

Expected::Expected(const Buffer& buffer, const Tolerance& tolerance)
    : type_(Info(buffer.type)),
      tolerance_(tolerance),
      values_(buffer.Elements()),
      tolerances_(buffer.Elements(), -1) {}

double Expected::Overflowed(double value) const {
  const uint64_t bits = Encode(type_.type, value);
  Decode(type_.type, reinterpret_cast<const uint8_t*>(&bits), std::span(&value, 1));
  return value;
}

bool Expected::Compare(const Buffer& buffer, std::span<const uint8_t> bytes, Comparison& comparison) const {
  const uint64_t mismatches_before = comparison.mismatches;
  std::array<double, kChunk> chunk{};
  for (uint64_t start = 0; start < values_.size(); start += kChunk) {
    const std::span actual = std::span(chunk).first(std::min<uint64_t>(kChunk, values_.size() - start));
    DecodeChunk(buffer, bytes, start, actual);
    uint64_t compared = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
      const uint64_t index = start + i;
      if (!IsCompared(index)) continue;
      ++compared;
      if (actual[i] == values_[index]) continue;
      const double error = Error(actual[i], values_[index]);
      if (error > comparison.max_error) {
        comparison.max_error = error;
        comparison.tolerance = tolerances_[index];
      }
      if (error > tolerances_[index] && comparison.mismatches++ == 0) {
        comparison.first =
            absl::StrFormat("%s is %.9g, not %.9g", ElementName(buffer, index), actual[i], values_[index]);
      }
    }
    comparison.elements += compared;
  }
  return comparison.mismatches == mismatches_before;
}

bool Expected::Rejects(uint64_t index, uint64_t bits) const {
  double actual = 0;
  Decode(type_.type, reinterpret_cast<const uint8_t*>(&bits), std::span(&actual, 1));
  return IsCompared(index) && Error(actual, values_[index]) > tolerances_[index];
}

Unwritten FindUnwritten(const Buffer& buffer, std::span<const uint8_t> bytes, const Expected* expected) {
  Unwritten unwritten{.buffer = buffer.name};
  const TypeInfo& type = Info(buffer.type);
  // The poison of a short integer or a packed type is also a value that a kernel may write.
  if (expected == nullptr && ((type.IsInteger() && type.bytes < 4) || type.IsPacked())) return unwritten;
  for (uint64_t byte = 0; byte < bytes.size(); byte += type.bytes) {
    if (bytes[byte] != static_cast<uint8_t>(type.poison)) continue;
    if (std::memcmp(&bytes[byte], &type.poison, type.bytes) != 0) continue;
    const uint64_t index = byte / type.bytes % buffer.Elements();
    if (expected != nullptr && !expected->Rejects(index, type.poison)) continue;
    if (unwritten.elements++ > 0) continue;
    unwritten.first_byte = byte;
    unwritten.first = ElementName(buffer, index);
  }
  return unwritten;
}

}  // namespace wavegate::launch

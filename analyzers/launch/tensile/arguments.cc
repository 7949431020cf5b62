#include "analyzers/launch/tensile/arguments.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"

namespace wavegate::tensile {
namespace {

using launch::Field;

// A double-precision complex number.
constexpr uint32_t kLargestArgument = 16;

std::string Key(std::string_view name) { return absl::AsciiStrToLower({name.data(), name.size()}); }

// As in "padding", "betapad" and "ProbePad".
bool IsPadding(const object::Argument& argument) {
  return Key(argument.name).starts_with("pad") || Key(argument.name).ends_with("pad");
}

bool IsHidden(const object::Argument& argument) { return argument.value_kind.starts_with("hidden_"); }

}  // namespace

bool HasArgument(std::span<const object::Argument> declared, std::string_view name) {
  return std::ranges::any_of(declared, [&](const object::Argument& argument) {
    return absl::EqualsIgnoreCase(argument.name, {name.data(), name.size()});
  });
}

void Arguments::Set(std::string_view name, Field field) { values_[Key(name)] = std::move(field); }

void Arguments::SetWord(std::string_view name, uint64_t value) { SetWords(name, {value}); }

void Arguments::SetWords(std::string_view name, std::initializer_list<uint64_t> values) {
  std::vector<double> words;
  for (const uint64_t value : values) words.push_back(static_cast<uint32_t>(value));
  Set(name, Field::Values(launch::Type::kU32, words));
}

// The least shift at which ceil(2^(32 + shift) / divisor) is exact for every 32-bit dividend (Hacker's
// Delight).
void Arguments::SetMagic(std::string_view magic_name, std::string_view shift_name, uint32_t divisor) {
  divisor = std::max(divisor, 1U);
  const uint64_t worst_dividend = ((uint64_t{1} << 32) / divisor * divisor) - 1;
  for (uint32_t shift = 0;; ++shift) {
    const __uint128_t power = __uint128_t{1} << (32 + shift);
    const __uint128_t magic = (power + divisor - 1) / divisor;
    if ((magic * divisor - power) * worst_dividend >= power) continue;
    SetWord(magic_name, static_cast<uint64_t>(magic));
    SetWord(shift_name, shift | static_cast<uint64_t>(magic >> 32) << 31);
    return;
  }
}

absl::StatusOr<std::vector<Field>> Arguments::Bind(std::span<const object::Argument> declared) const {
  std::vector<Field> fields;
  for (const object::Argument& argument : declared) {
    if (IsHidden(argument) || IsPadding(argument)) continue;
    const auto found = values_.find(Key(argument.name));
    if (found == values_.end() || argument.size > kLargestArgument ||
        (!found->second.buffer.empty() && argument.size != sizeof(uint64_t))) {
      return absl::UnimplementedError(
          absl::StrFormat("its argument \"%s\" (%d bytes at offset %d) is not known", argument.name,
                          argument.size, argument.offset));
    }
    Field& field = fields.emplace_back(found->second);
    field.name = argument.name;
    field.offset = argument.offset;
    field.bytes.resize(argument.size);
  }
  return fields;
}

absl::StatusOr<std::vector<Field>> Arguments::BindInOrder(const object::Kernel& kernel,
                                                          const std::vector<std::string>& names) const {
  std::vector<object::Argument> declared = kernel.arguments;
  std::erase_if(declared, IsHidden);
  if (declared.size() != names.size()) {
    return absl::UnimplementedError(absl::StrFormat("%s takes %d arguments, where %d are known", kernel.name,
                                                    declared.size(), names.size()));
  }
  for (size_t i = 0; i < names.size(); ++i) declared[i].name = names[i];
  return Bind(declared);
}

std::vector<Field> Arguments::Pack(const std::vector<std::string>& names) const {
  std::vector<Field> fields;
  uint32_t offset = 0;
  for (const std::string& name : names) {
    Field& field = fields.emplace_back(values_.at(Key(name)));
    field.name = name;
    field.offset = offset;
    offset += field.bytes.size();
  }
  return fields;
}

}  // namespace wavegate::tensile

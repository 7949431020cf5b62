// Values for a Tensile kernel's arguments, by the names in its metadata. Layouts vary; the names do not.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/plan/plan.h"

namespace wavegate::tensile {

// Names match in any case.
bool HasArgument(std::span<const object::Argument> declared, std::string_view name);

class Arguments {
 public:
  void Set(std::string_view name, launch::Field field);
  void SetWord(std::string_view name, uint64_t value);
  void SetWords(std::string_view name, std::initializer_list<uint64_t> values);
  // The two words with which a kernel divides by `divisor`: n / d = (mulhi(n, magic) + add * n) >> shift,
  // with `add` in the top bit of the shift.
  void SetMagic(std::string_view magic_name, std::string_view shift_name, uint32_t divisor);

  // By the name, offset and size of each argument. One with no value is Unimplemented.
  absl::StatusOr<std::vector<launch::Field>> Bind(std::span<const object::Argument> declared) const;
  // For a compiled kernel, whose arguments have no names: `names` gives them in order.
  absl::StatusOr<std::vector<launch::Field>> BindInOrder(const object::Kernel& kernel,
                                                         const std::vector<std::string>& names) const;
  // One after another with no padding. Every name must have a value.
  std::vector<launch::Field> Pack(const std::vector<std::string>& names) const;

 private:
  std::map<std::string, launch::Field> values_;  // By the name in lower case.
};

}  // namespace wavegate::tensile

#include "analyzers/launch/plan/variables.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "analyzers/input/object/code_references.h"

namespace wavegate::launch {

const object::Variable* VariableSetBy(const Buffer& buffer, const object::CodeObject& code_object) {
  const auto found = std::ranges::find(code_object.variables, buffer.variable, &object::Variable::name);
  return buffer.variable.empty() || found == code_object.variables.end() ? nullptr : &*found;
}

absl::Status CheckVariables(const Plan& plan) {
  for (const Buffer& buffer : plan.buffers) {
    bool is_found = buffer.variable.empty();
    for (const Launch& launch : plan.launches) {
      const object::Variable* variable = VariableSetBy(buffer, *launch.code.code_object);
      if (variable != nullptr && buffer.Bytes() > variable->size) {
        return absl::InvalidArgumentError(absl::StrCat("buffer ", buffer.name, " has ", buffer.Bytes(),
                                                       " bytes, and the variable ", variable->name, " only ",
                                                       variable->size));
      }
      is_found |= variable != nullptr;
    }
    if (!is_found) {
      return absl::InvalidArgumentError(absl::StrCat("buffer ", buffer.name, " sets the variable ",
                                                     buffer.variable,
                                                     ", and the code object has no such symbol"));
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> UnsetVariables(const Plan& plan, const object::CodeObject& code_object,
                                        const isa::Program& program) {
  std::vector<std::string> notes;
  if (!code_object.is_compiled) return notes;
  const std::vector<object::CodeReference> references = object::CodeReferences(program);
  for (const object::Variable& variable : code_object.variables) {
    const auto leads_there = [&](object::CodeReference each) {
      return each.address - variable.address < variable.size;
    };
    const auto sets_it = [&](const Buffer& buffer) { return buffer.variable == variable.name; };
    const std::span<const uint8_t> bytes =
        std::span(code_object.image).subspan(variable.address, variable.size);
    if (std::ranges::any_of(references, leads_there) && std::ranges::none_of(plan.buffers, sets_it) &&
        std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; })) {
      notes.push_back(
          absl::StrCat("the kernel uses the variable ", variable.name,
                       ", which nothing has set, so it starts as zeroes; a launch file's buffer sets it "
                       "with 'variable: ",
                       variable.name, "'"));
    }
  }
  return notes;
}

}  // namespace wavegate::launch

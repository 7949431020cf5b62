#include "analyzers/verify/identity.h"

#include <algorithm>
#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "analyzers/input/object/code_references.h"
#include "common/base/crypto.h"

namespace wavegate::verify {
namespace {

// Each with its length, so that no two lists give the same text.
template <typename... Fields>
void AddFields(std::string& text, const Fields&... fields) {
  for (const std::string& field : {absl::StrCat(fields)...}) absl::StrAppend(&text, field.size(), ":", field);
}

void CollectLocations(google::protobuf::Message& message, std::vector<v1::Location*>& found) {
  if (message.GetDescriptor() == v1::Location::descriptor())
    return found.push_back(static_cast<v1::Location*>(&message));
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) CollectLocations(*reflection.MutableMessage(&message, field), found);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      CollectLocations(*reflection.MutableRepeatedMessage(&message, field, i), found);
    }
  }
}

}  // namespace

bool StandsAlone(const object::Kernel& kernel, const isa::Program& program) {
  const auto is_inside = [&](uint64_t address) { return address - kernel.address < kernel.size; };
  if (!kernel.has_descriptor || program.size() == 0) return false;
  if (!is_inside(program.addresses.front()) || !is_inside(program.addresses.back())) return false;
  // An address that is made from the program counter in an unknown way may lead anywhere.
  int64_t unexplained =
      std::ranges::count(program.instructions, isa::Opcode::kGetPc, &isa::Instruction::opcode);
  for (const object::CodeReference reference : object::CodeReferences(program)) {
    if (!is_inside(reference.address)) return false;
    if (!program[reference.from].HasBranchOffset()) --unexplained;
  }
  return unexplained == 0;
}

std::string KernelDigest(const object::CodeObject& code_object, const object::Kernel& kernel) {
  // Every field is named, so that a new one does not compile until it has been thought of here.
  const auto& [name, address, size, has_descriptor, is_whole, decoded_settings, descriptor_settings,
               arguments, kernarg_bytes, max_workgroup_size, required_size, cluster, custom_config] = kernel;
  std::string text;
  AddFields(text, code_object.target.Name(), name, size, has_descriptor, is_whole, descriptor_settings,
            kernarg_bytes, max_workgroup_size, required_size[0], required_size[1], required_size[2],
            cluster[0], cluster[1], cluster[2], arguments.size(), custom_config.size());
  for (const auto& [argument, offset, bytes, kind, type] : arguments)
    AddFields(text, argument, offset, bytes, kind, type);
  for (const auto& [key, value] : custom_config) AddFields(text, key, value);
  for (const object::TextInstruction& instruction : code_object.TextIn(address, size)) {
    AddFields(text, instruction.address - address, instruction.size, instruction.text);
  }
  const std::array<std::span<const uint8_t>, 2> parts = {
      std::span(reinterpret_cast<const uint8_t*>(text.data()), text.size()), code_object.Code(kernel)};
  return Sha256::OfParts(parts);
}

std::vector<v1::Location*> LocationsIn(v1::KernelReport& report) {
  std::vector<v1::Location*> found;
  CollectLocations(report, found);
  return found;
}

bool Relocate(std::span<v1::Location* const> locations, uint64_t old_address, const object::Kernel& kernel,
              const Locator& locator) {
  for (v1::Location* location : locations) {
    uint64_t address = 0;
    if (!absl::SimpleHexAtoi(location->address(), &address)) return false;
    const auto index = locator.program.IndexOf(kernel.address + (address - old_address));
    if (!index) return false;
    *location = locator.At(*index);
  }
  return true;
}

}  // namespace wavegate::verify

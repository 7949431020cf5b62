// A code object in the form that the analyses need, whatever kind of file it came from.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzers/isa/kernel_descriptor.h"
#include "analyzers/isa/target.h"

namespace wavegate::object {

// A file as the client sent it. The bytes belong to the caller.
struct InputFile {
  std::string name;
  std::string_view bytes;
};

struct Argument {
  std::string name;  // May be empty.
  uint32_t offset = 0;
  uint32_t size = 0;
  std::string value_kind;  // "global_buffer", "by_value", "hidden_block_count_x", ...
  std::string value_type;  // May be empty.
};

struct Kernel {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;  // Without trailing padding.
  // False for a snippet or a listing, which the static pass alone can check.
  bool has_descriptor = false;
  // False for a snippet or an excerpt of a listing, where nothing is known of the registers at the start.
  bool is_whole = false;
  isa::KernelDescriptor descriptor;
  // The descriptor's bytes, with zeros for what depends on the place and length of the code.
  std::string descriptor_settings;

  // From the metadata note.
  std::vector<Argument> arguments;
  uint32_t kernarg_bytes = 0;
  uint32_t max_workgroup_size = 0;
  std::array<uint32_t, 3> required_workgroup_size{};  // Zeroes if there is none.
  std::array<uint32_t, 3> required_cluster_size{};    // The same.
  // TensileLite's custom.config, flattened: "ProblemType.DataType", "MatrixInstruction.0".
  std::map<std::string, std::string> custom_config;
};

// Code that belongs to no kernel, and that any of them may call.
struct Function {
  uint64_t address = 0;
  uint64_t size = 0;
  // Its address is stored in data, so an indirect call may reach it.
  bool address_taken = false;
};

struct Variable {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
};

// An instruction that is known by its text: a line of a listing, or one that LLVM cannot encode.
struct TextInstruction {
  uint64_t address = 0;
  int size = 0;
  std::string text;
};

struct SourceLine {
  std::string file;  // Empty for the input itself.
  uint32_t line = 0;
  std::string function;  // Of compiled code.
};

// Where instructions came from. Not thread-safe.
class SourceMap {
 public:
  virtual ~SourceMap() = default;
  // The line that holds the instruction, then each macro call or inlined call that led there, from the inside
  // out. Empty if it is not known.
  virtual std::vector<SourceLine> Find(uint64_t address) const = 0;
};

// A section of a relocatable object or a listing, which has no address until it is given one in the image.
struct PlacedSection {
  uint32_t index = 0;
  uint64_t address = 0;
  uint64_t printed_address = 0;
};

struct CodeObject {
  isa::Target target;
  // The loaded sections, each at its address, with relocations applied.
  std::vector<uint8_t> image;
  // These five are in address order.
  std::vector<Kernel> kernels;
  std::vector<Function> functions;
  std::vector<TextInstruction> text_instructions;  // They take the place of the image's bytes.
  std::vector<PlacedSection> placed_sections;
  // The instructions after which a listing leaves code out. s_nop stands in for it.
  std::vector<uint64_t> omissions;
  std::shared_ptr<const SourceMap> source_map;  // May be null.
  std::vector<Variable> variables;
  // Kernels may write to the image from here on.
  uint64_t writable_from = 0;
  // The places in the image that hold an address within it, as if it were loaded at isa::kLoadAddress.
  std::vector<uint64_t> pointers;
  // A compiler wrote it, and no assembly programmer or generator.
  bool is_compiled = false;

  std::span<const uint8_t> Code(const Kernel& kernel) const {
    return std::span(image).subspan(kernel.address, kernel.size);
  }
  // The text instructions that start within `size` bytes of `address`.
  std::span<const TextInstruction> TextIn(uint64_t address, uint64_t size) const;
  std::span<const uint64_t> OmissionsIn(const Kernel& kernel) const;
  // The section that holds `address`. It is null in a linked object.
  const PlacedSection* SectionAt(uint64_t address) const;
  // What llvm-objdump prints for `address`: in a relocatable object, the offset into its section.
  uint64_t PrintedAddress(uint64_t address) const;
};

}  // namespace wavegate::object

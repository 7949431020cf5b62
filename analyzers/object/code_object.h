// A code object in the form that the analyses need, whatever kind of file it came from.
#pragma once

#include <cstdint>
#include <map>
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
  isa::KernelDescriptor descriptor;

  // From the metadata note.
  std::vector<Argument> arguments;
  uint32_t kernarg_bytes = 0;
  uint32_t max_workgroup_size = 0;
  // TensileLite's custom.config, flattened: "ProblemType.DataType", "MatrixInstruction.0".
  std::map<std::string, std::string> custom_config;
};

struct CodeObject {
  isa::Target target;
  // The loaded sections, each at its address, with relocations applied.
  std::vector<uint8_t> image;
  std::vector<Kernel> kernels;

  std::span<const uint8_t> Code(const Kernel& kernel) const {
    return std::span(image).subspan(kernel.address, kernel.size);
  }
};

}  // namespace wavegate::object

// Reads the 64 bytes that a kernel's .kd symbol names. Internal to object/.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "analyzers/isa/kernel_descriptor.h"
#include "analyzers/isa/target.h"

namespace wavegate::object {

inline constexpr size_t kDescriptorBytes = 64;
using DescriptorBytes = std::span<const uint8_t, kDescriptorBytes>;

isa::KernelDescriptor ReadDescriptor(DescriptorBytes bytes, const isa::Target& target);

// The distance from the descriptor to the kernel's first instruction.
int64_t EntryOffset(DescriptorBytes bytes);

// For Kernel::descriptor_settings.
std::string Settings(DescriptorBytes bytes, const isa::Target& target);

}  // namespace wavegate::object

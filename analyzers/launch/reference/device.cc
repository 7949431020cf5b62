#include "analyzers/launch/reference/device.h"

#include <algorithm>
#include <cstring>

#include "analyzers/launch/reference/inputs.h"

namespace wavegate::launch {
namespace {

// The runtime rounds the segment up, and kernels count on it when they load several arguments at once.
constexpr size_t kArgumentAlignment = 64;

// What the runtime gives a hidden argument. The ones left out are zero: offsets, remainders and the addresses
// of services such as printf.
uint64_t HiddenValue(std::string_view kind, const Launch& launch) {
  const auto axis = static_cast<size_t>(kind.back() - 'x');
  if (kind.starts_with("hidden_block_count_") && axis < 3) return launch.grid[axis];
  if (kind.starts_with("hidden_group_size_") && axis < 3) return launch.block[axis];
  if (kind == "hidden_dynamic_lds_size") return launch.dynamic_lds_bytes;
  if (kind != "hidden_grid_dims") return 0;
  if (launch.grid[2] * launch.block[2] > 1) return 3;
  return launch.grid[1] * launch.block[1] > 1 ? 2 : 1;
}

}  // namespace

Device::Device(const Plan& plan, const ProblemData& data) : plan_(plan), data_(data) {
  for (const Buffer& buffer : plan.buffers) placed_[buffer.name] = &Place(buffer);
  for (const Buffer& buffer : plan.buffers) {
    if (const auto* table = std::get_if<Table>(&buffer.fill))
      Write(table->fields, placed_[buffer.name]->bytes);
  }
}

const emulator::Buffer& Device::Place(const Buffer& buffer) {
  const std::vector<uint8_t>* stored = data_.Stored(buffer.name);
  if (stored != nullptr && buffer.role == Role::kInput) return memory_.MapReadOnly(buffer.name, *stored);

  const emulator::Buffer& placed = memory_.Allocate(buffer.name, buffer.Bytes() + buffer.spare_bytes);
  if (stored != nullptr) {
    std::ranges::copy(*stored, placed.bytes.begin());
  } else if (std::holds_alternative<Poison>(buffer.fill)) {
    // Other buffers get another NaN, so that an output that copies one does not look unwritten.
    const TypeInfo& type = Info(buffer.type);
    // A packed type has no NaN, and its poison is all ones.
    FillWith(buffer.role == Role::kOutput && !type.IsPacked() ? type.poison : ~uint64_t{0}, type.bytes,
             placed.bytes);
  }
  return placed;
}

void Device::Write(std::span<const Field> fields, std::span<uint8_t> bytes) const {
  for (const Field& field : fields) {
    std::ranges::copy(field.bytes, bytes.begin() + field.offset);
    if (field.buffer.empty()) continue;
    uint64_t address = 0;
    std::memcpy(&address, field.bytes.data(), sizeof address);
    address += placed_.at(field.buffer)->address;
    std::memcpy(&bytes[field.offset], &address, sizeof address);
  }
}

std::vector<uint8_t> Device::Arguments(const Launch& launch) const {
  const object::Kernel& kernel = *launch.code.kernel;
  std::vector<uint8_t> bytes((ArgumentBytes(launch) + kArgumentAlignment - 1) / kArgumentAlignment *
                             kArgumentAlignment);
  for (const object::Argument& argument : kernel.arguments) {
    if (!argument.value_kind.starts_with("hidden_")) continue;
    const uint64_t value = HiddenValue(argument.value_kind, launch);
    std::memcpy(bytes.data() + argument.offset, &value, std::min<size_t>(argument.size, sizeof value));
  }
  Write(launch.arguments, bytes);
  return bytes;
}

std::vector<std::span<const uint8_t>> Device::OutputBytes() const {
  std::vector<std::span<const uint8_t>> bytes;
  for (const Buffer& buffer : plan_.buffers) {
    if (buffer.role == Role::kOutput)
      bytes.emplace_back(placed_.at(buffer.name)->bytes.first(buffer.Bytes()));
  }
  return bytes;
}

std::vector<uint8_t> Device::Elements(const Buffer& output) const {
  return FromStorageOrder(output, placed_.at(output.name)->bytes.first(output.Bytes()));
}

Outputs Device::ReadOutputs() const {
  Outputs outputs;
  for (const Buffer& buffer : plan_.buffers) {
    if (buffer.role != Role::kOutput) continue;
    std::span<const uint8_t> bytes = placed_.at(buffer.name)->bytes.first(buffer.Bytes());
    std::vector<uint8_t> reordered;
    if (buffer.IsRearranged()) bytes = reordered = FromStorageOrder(buffer, bytes);

    const Expected* expected = data_.ExpectedOf(buffer.name);
    if (expected != nullptr) {
      if (!outputs.comparison) outputs.comparison.emplace();
      if (expected->Compare(buffer, bytes, *outputs.comparison)) continue;
    }
    if (!std::holds_alternative<Poison>(buffer.fill)) continue;
    if (Unwritten unwritten = FindUnwritten(buffer, bytes, expected); unwritten.elements > 0) {
      outputs.unwritten.push_back(std::move(unwritten));
    }
  }
  return outputs;
}

}  // namespace wavegate::launch

#include "analyzers/launch/tensile/matrices.h"

#include <algorithm>
#include <utility>

namespace wavegate::tensile {

using launch::Buffer;
using launch::Field;
using launch::Role;
using launch::View;

Buffer& Matrices::Add(const std::string& name, Type type, std::vector<uint64_t> extents, Role role) {
  if (run_.problem.complex) extents.push_back(2);
  const launch::Fill fill = role == Role::kInput ? launch::Fill(launch::Random{}) : launch::Poison{};
  return plan_.buffers.emplace_back(Buffer{name, type, std::move(extents), role, fill});
}

View Matrices::AddMatrix(const std::string& name, Type type, uint64_t rows, uint64_t columns, Role role) {
  Add(name, type, {run_.shape.batch, columns, rows}, role);
  return {name, 1, rows, rows * columns};
}

void Matrices::Pass(const std::string& name, const View& stored) {
  const uint64_t bits =
      uint64_t{launch::Info(plan_.Find(stored.buffer).type).Bits()} * (run_.problem.complex ? 2 : 1);
  std::string address = stored.buffer;
  const bool workspace = name == "D" && run_.LeavesParts();
  if (run_.problem.pointer_arrays && !workspace) {
    address = name + " pointers";
    plan_.buffers.push_back(
        launch::PointerArray(address, stored.buffer, run_.shape.batch, stored.batch * bits / 8));
  }
  arguments_.Set(name, Field::Pointer(address));
  arguments_.Set("Address" + name, Field::Pointer(address));
  arguments_.SetWord("Offset" + name, 0);
  arguments_.SetWord("batchOffset" + name, 0);
  arguments_.SetWord("stride" + name + "0", stored.column);
  arguments_.SetWord("stride" + name + "0Bytes", stored.column * bits / 8);
  // Some kernels add the batch stride to the end of an operand, even when they have its own pointer.
  const uint64_t batch = run_.problem.pointer_arrays && (name == "A" || name == "B") ? 0 : stored.batch;
  arguments_.SetWord("stride" + name + "1", batch);
  const std::vector<object::Argument>& declared = run_.code.kernel->arguments;
  const auto strides = std::ranges::find(declared, "Strides" + name, &object::Argument::name);
  if (strides != declared.end() && strides->size == 3 * sizeof(uint32_t)) {
    arguments_.SetWords("Strides" + name, {stored.row, stored.column, batch});
  } else {
    arguments_.SetWords("Strides" + name, {stored.column, batch});
  }
  const Field elements = Field::Value(Type::kU64, static_cast<double>(stored.batch));
  arguments_.Set("Tensor2dSize" + name, elements);
  arguments_.Set("size" + name, elements);
}

}  // namespace wavegate::tensile

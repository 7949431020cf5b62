// Builds the lane loops of the integer instructions that isa/ defines.
#include "analyzers/emulator/ops/lane_function.h"
#include "analyzers/isa/vector_integers.h"

namespace wavegate::emulator {

void DefineIntegerFunctions(LaneFunctions& table) {
  isa::VectorIntegers<isa::Concrete, LaneFunctions>::DefineIn(table);
}

}  // namespace wavegate::emulator

// A vector instruction's arithmetic is written as a function of one lane, and made into a lane loop here.
//
// The function's C++ types say what its operands are. Where a mnemonic's type is 16 bits wide, `float`,
// `U32` and `I32` stand for that type, widened: one function serves v_add_f32, v_add_f16 and v_pk_add_f16.
// The mnemonic's first type is the result's, and its last is the sources'.
#pragma once

#include <array>
#include <string>
#include <type_traits>
#include <utility>

#include "analyzers/emulator/core/lanes.h"
#include "analyzers/emulator/ops/bits.h"
#include "analyzers/emulator/ops/canonical_nan.h"
#include "analyzers/emulator/ops/name_table.h"

namespace wavegate::emulator {

using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;

// These keep their width whatever the mnemonic says.
struct Dword {
  U32 bits;
};
struct Single {
  float value;
};
// A part of a register that the instruction's modifiers select. As a result, it leaves the rest alone.
struct Word {
  U32 bits;
};
struct Byte {
  U32 bits;
};
// Parameters that are not operands.
using LaneNumber = isa::LaneNumber<U32>;
using Immediate = isa::Immediate<U32>;
struct Mode {
  U32 bits;
};
using isa::WithFlag;

enum class LaneType : uint8_t {
  kU32,
  kI32,
  kF32,
  kDword,
  kSingle,
  kWord,
  kByte,
  kLane,
  kMode,
  kImmediate,
  kFlag,
  kU64,
  kI64,
  kF64
};

inline constexpr int kMostSources = 4;

// The low and high dwords of each source and of the result. A flag is 0 or 1.
struct LaneFrame {
  std::array<std::array<const Vector*, 2>, kMostSources> sources;
  std::array<Vector*, 2> result;
  Vector* flags;
};

struct LaneFunction {
  using Loop = void (*)(const LaneFrame&, int lanes);

  Loop (*loop_for)(Simd);
  LaneType result;
  bool sets_flag;
  int source_count;
  std::array<LaneType, kMostSources> sources;
};

template <typename Value>
constexpr LaneType TypeOf() {
  using Types = std::tuple<U32, I32, float, Dword, Single, Word, Byte, LaneNumber, Mode, Immediate, bool, U64,
                           I64, double>;
  if constexpr (requires(Value flagged) { flagged.flag; }) {
    return TypeOf<decltype(Value::value)>();
  } else {
    return []<typename... Each>(std::tuple<Each...>*) {
      static_assert((std::is_same_v<Value, Each> || ...));
      int index = 0;
      (void)((std::is_same_v<Value, Each> || (++index, false)) || ...);
      return static_cast<LaneType>(index);
    }(static_cast<Types*>(nullptr));
  }
}

template <typename Value>
WAVEGATE_INLINE inline Value LoadLane(const std::array<const Vector*, 2>& from, int lane) {
  if constexpr (std::is_same_v<Value, bool>) {
    return (*from[0])[lane] != 0;
  } else if constexpr (sizeof(Value) == 8) {
    return std::bit_cast<Value>(U64{(*from[1])[lane]} << 32 | (*from[0])[lane]);
  } else {
    return std::bit_cast<Value>((*from[0])[lane]);
  }
}

template <typename Value>
WAVEGATE_INLINE inline void StoreLane(const LaneFrame& frame, int lane, Value value) {
  if constexpr (std::is_floating_point_v<Value>) value = Canonical(value);
  if constexpr (std::is_same_v<Value, bool>) {
    (*frame.flags)[lane] = value;
  } else if constexpr (requires { value.flag; }) {
    StoreLane(frame, lane, value.value);
    StoreLane(frame, lane, value.flag);
  } else if constexpr (sizeof(Value) == 8) {
    (*frame.result[0])[lane] = static_cast<U32>(std::bit_cast<U64>(value));
    (*frame.result[1])[lane] = static_cast<U32>(std::bit_cast<U64>(value) >> 32);
  } else {
    (*frame.result[0])[lane] = std::bit_cast<U32>(value);
  }
}

template <typename Function, typename... Sources, size_t... kIndex>
LaneFunction::Loop LoopFor(Simd simd, std::index_sequence<kIndex...> /*indices*/) {
  return ForSimd<const LaneFrame&, int>(simd, [](const LaneFrame& shared, int lanes) {
    const LaneFrame frame = shared;  // No store can then change its pointers.
    ForLanes(lanes, [&](int lane) {
      [[clang::always_inline]] StoreLane(frame, lane,
                                         Function{}(LoadLane<Sources>(frame.sources[kIndex], lane)...));
    });
  });
}

// A name may end in ":clamp", for a saturating integer form, or ":fnuz", for gfx942's 8-bit floats.
class LaneFunctions : public NameTable<LaneFunction> {
 public:
  template <typename Function>
  void Define(std::string_view names, Function /*function*/) {
    Add(names, Describe(&Function::operator()));
  }

 private:
  template <typename Function, typename Result, typename... Sources>
  static LaneFunction Describe(Result (Function::* /*signature*/)(Sources...) const) {
    return {
        [](Simd simd) { return LoopFor<Function, Sources...>(simd, std::index_sequence_for<Sources...>()); },
        TypeOf<Result>(),
        std::is_same_v<Result, bool> || requires(Result result) { result.flag; },
        sizeof...(Sources),
        {TypeOf<Sources>()...}};
  }
};

void DefineIntegerFunctions(LaneFunctions& table);
void DefinePartwiseFunctions(LaneFunctions& table);
void DefineFloatFunctions(LaneFunctions& table);
void DefineComparisons(LaneFunctions& table);
void DefineConversions(LaneFunctions& table);

}  // namespace wavegate::emulator

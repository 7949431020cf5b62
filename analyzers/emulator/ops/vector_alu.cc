// Binds a vector instruction's operands and modifiers to its lane function.
#include "analyzers/emulator/ops/alu_step.h"
#include "analyzers/emulator/ops/families.h"

namespace wavegate::emulator {
namespace {

const LaneFunctions& Functions() {
  static const LaneFunctions kFunctions = [] {
    LaneFunctions table;
    DefineIntegerFunctions(table);
    DefineFloatFunctions(table);
    DefineComparisons(table);
    DefineConversions(table);
    return table;
  }();
  return kFunctions;
}

// The first and last of the types in a mnemonic.
struct NamedTypes {
  explicit NamedTypes(std::string_view mnemonic) {
    for (size_t at = mnemonic.find('_'); at != std::string_view::npos;) {
      const size_t end = mnemonic.find('_', at + 1);
      const std::string_view word = mnemonic.substr(at + 1, end - at - 1);
      const size_t digits = word.find_first_of("0123456789");
      at = end;
      const std::string_view kind = word.substr(0, digits);
      if (digits == std::string_view::npos || (digits != 1 && kind != "bf" && kind != "fp" && kind != "iu"))
        continue;
      if (result.empty()) result = word;
      sources = word;
    }
  }
  std::string_view result;
  std::string_view sources;
};

Format FormatOf(LaneType type, std::string_view named) {
  const bool narrow = named.ends_with("16");
  switch (type) {
    case LaneType::kU32:
      return narrow ? Format::kU16 : Format::kB32;
    case LaneType::kI32:
      return narrow ? Format::kI16 : Format::kB32;
    case LaneType::kF32:
      if (!narrow) return Format::kF32;
      return named == "bf16" ? Format::kBf16 : Format::kF16;
    case LaneType::kSingle:
      return Format::kF32;
    case LaneType::kWord:
      return Format::kU16;
    case LaneType::kByte:
      return Format::kU8;
    case LaneType::kFlag:
      return Format::kMask;
    case LaneType::kLane:
      return Format::kLaneNumber;
    case LaneType::kU64:
    case LaneType::kI64:
      return Format::kB64;
    case LaneType::kF64:
      return Format::kF64;
    default:
      return Format::kB32;
  }
}

ConstantType ConstantTypeOf(LaneType type, Format format, std::string_view named) {
  if (IsPair(format)) {
    if (named == "f64") return ConstantType::kF64;
    return type == LaneType::kI64 || named == "i64" ? ConstantType::kI64 : ConstantType::kU64;
  }
  if (format == Format::kF32) return ConstantType::kB32;
  if (format == Format::kF16 || named == "f16" || named == "b16") return ConstantType::kF16;
  return named == "bf16" ? ConstantType::kBf16 : ConstantType::kB32;
}

Part SdwaPart(int64_t select) {
  if (select < 4) return {static_cast<uint8_t>(8 * select), 8};
  return select < 6 ? Part{static_cast<uint8_t>(16 * (select - 4)), 16} : Part{};
}

enum Packing : uint8_t { kWhole, kLowElement, kHighElement };

class StepBuilder {
 public:
  StepBuilder(const Decoding& decoding, Packing packing)
      : decoding_(decoding),
        in_(decoding.in),
        packing_(packing),
        mixed_(decoding.NameHas("_mix")),
        types_(decoding.name()),
        position_(in_.destinations) {
    if (mixed_) types_.sources = "f32";
  }

  AluStep Build() {
    const LaneFunction& function = Find();
    step_.loop = function.loop_for(decoding_.simd);
    step_.source_count = function.source_count;
    for (int index = 0; index < function.source_count; ++index)
      step_.sources[index] = Source(function.sources[index]);
    if (position_ != decoding_.operand_count()) decoding_.Refuse("these operands");
    CheckModifiers(function);
    if (in_.encoding == isa::Encoding::kDpp) {
      decoding_.VectorAt(in_.destinations);
      step_.dpp = std::make_shared<Dpp>(decoding_);
    }

    step_.sets_flag = function.sets_flag;
    step_.sets_exec = decoding_.NameHas("v_cmpx_");
    if (function.sets_flag && in_.destinations > 0)
      step_.flag = decoding_.ScalarRegisterAt(in_.destinations - 1, decoding_.lanes() / 32);
    step_.result.plain = false;
    if (function.result != LaneType::kFlag) step_.result = Result(function.result);
    return std::move(step_);
  }

 private:
  const LaneFunction& Find() {
    std::string name = in_.mnemonic;
    if (packing_ != kWhole) name.erase(2, 3);
    if (name.starts_with("v_cmpx_")) name.erase(5, 1);
    if (mixed_) name = name.substr(0, 6) + "f32";
    // Each half of v_pk_mov_b32 moves one of its sources.
    if (in_.mnemonic == "v_pk_mov_b32") return *Functions().Find("v_or_b32");

    const LaneFunction* function = nullptr;
    if (in_.Has("clamp")) function = Functions().Find(name + ":clamp");
    saturates_ = function != nullptr;
    if (function == nullptr && decoding_.generation() == isa::Generation::kGfx942)
      function = Functions().Find(name + ":fnuz");
    if (function == nullptr) function = Functions().Find(name);
    if (function == nullptr) decoding_.Refuse();
    return *function;
  }

  void CheckModifiers(const LaneFunction& function) const {
    const bool takes_immediate = std::ranges::count(function.sources, LaneType::kImmediate) > 0;
    if (packing_ != kWhole) return decoding_.AllowOnly({"op_sel", "op_sel_hi", "neg_lo", "neg_hi", "clamp"});
    if (!takes_immediate && in_.Has("neg_lo")) decoding_.Refuse("neg_lo");
    if (in_.Has("neg_hi") || (!mixed_ && in_.Has("op_sel_hi"))) decoding_.Refuse("these modifiers");
  }

  bool Bit(std::string_view modifier, int index, int64_t otherwise = 0) const {
    return (in_.Get(modifier, otherwise) >> index & 1) != 0;
  }

  bool SelectsHigh(const isa::Operand& operand, int index) const {
    if (packing_ == kHighElement) return Bit("op_sel_hi", index, 7);
    return operand.halves == isa::kBothHalves ? Bit("op_sel", index) : operand.halves == isa::kHighHalf;
  }

  AluSource Source(LaneType type) {
    AluSource source{.format = FormatOf(type, types_.sources)};
    if (type == LaneType::kLane) return source;
    if (type == LaneType::kMode) return {.scalar = {.reg = kMode}};
    if (type == LaneType::kImmediate)
      return {.scalar = {.constant = static_cast<uint64_t>(in_.Get("bitop3", in_.Get("neg_lo")))}};

    const bool listed = position_ < decoding_.operand_count();
    const int index = operands_taken_++;
    if (type == LaneType::kFlag) {
      source.scalar = listed ? decoding_.ScalarAt(position_++) : Scalar{.reg = isa::kVcc};
      return source;
    }
    // An accumulator is not listed again as a source.
    const int position = listed ? position_++ : 0;
    if (mixed_ && Bit("op_sel_hi", index)) source.format = Format::kF16;
    const isa::Operand& operand = decoding_.operand(position);
    bool high = SelectsHigh(operand, index);
    if (in_.mnemonic == "v_pk_mov_b32") {
      if (index != packing_ - kLowElement) return {};
      high = Bit("op_sel", index);
    }

    const int dword = packing_ != kWhole && high && !Is16Bit(source.format) ? 1 : 0;
    if (decoding_.IsVector(position)) {
      source.vector =
          static_cast<int16_t>(decoding_.VectorAt(position, IsPair(source.format) ? 2 : dword + 1) + dword);
    } else {
      source.scalar = decoding_.ScalarAt(position, ConstantTypeOf(type, source.format, types_.sources));
      if (dword == 1)
        source.scalar = {static_cast<isa::Register>(source.scalar.reg + 1), source.scalar.constant >> 32};
    }
    source.part = SourcePart(source.format, operand, index, high);
    source.abs = operand.abs;
    source.neg = packing_ == kWhole ? operand.neg : Bit(packing_ == kLowElement ? "neg_lo" : "neg_hi", index);
    source.plain = source.part.width == 32 && !source.abs && !source.neg;
    return source;
  }

  Part SourcePart(Format format, const isa::Operand& operand, int index, bool high) const {
    Part part;
    if (in_.encoding == isa::Encoding::kSdwa && index < 2) {
      part = SdwaPart(in_.Get(index == 0 ? "src0_sel" : "src1_sel", 6));
      part.sign_extends = operand.sext;
    } else if (format == Format::kU8) {
      part.shift = 8 * (in_.Get("byte_sel", in_.Get("op_sel")) & 3);
    } else if (Is16Bit(format) && high) {
      part.shift = 16;
    }
    if (format == Format::kU8) return {part.shift, 8};
    if (Is16Bit(format) && part.width > 8) return {part.shift, 16, format == Format::kI16};
    return part;
  }

  // gfx9 clears the other half, but for the VOP3 instructions that have op_sel.
  bool KeepsOtherHalf(LaneType type) const {
    if (!decoding_.IsGfx9() || type == LaneType::kWord || packing_ != kWhole || mixed_ || in_.Has("op_sel"))
      return true;
    return operands_taken_ == 3 && !decoding_.NameHas("legacy") && !decoding_.NameHas("mac_") &&
           !decoding_.NameHas("k_f16");
  }

  AluResult Result(LaneType type) const {
    AluResult result{.format = FormatOf(type, types_.result)};
    const int dword = packing_ == kHighElement && !Is16Bit(result.format) ? 1 : 0;
    if (decoding_.NameHas("v_s_")) {
      result.scalar = decoding_.ScalarRegisterAt(0);
    } else {
      result.vector =
          static_cast<int16_t>(decoding_.VectorAt(0, IsPair(result.format) ? 2 : dword + 1) + dword);
    }

    if (in_.encoding == isa::Encoding::kSdwa && in_.Get("dst_sel", 6) != 6) {
      result.part = SdwaPart(in_.Get("dst_sel"));
      result.part.sign_extends = in_.Get("dst_unused") == 1;
      result.keeps_rest = in_.Get("dst_unused") == 2;
    } else if (result.format == Format::kU8) {
      result.part = {static_cast<uint8_t>(8 * (in_.Get("byte_sel", in_.Get("op_sel") >> 2) & 3)), 8};
      result.keeps_rest = true;
    } else if (Is16Bit(result.format)) {
      const bool high = packing_ == kWhole && !mixed_
                            ? SelectsHigh(decoding_.operand(0), operands_taken_)
                            : packing_ == kHighElement || decoding_.NameHas("_mixhi_");
      result.part = {static_cast<uint8_t>(high ? 16 : 0), 16};
      result.keeps_rest = in_.encoding != isa::Encoding::kSdwa && KeepsOtherHalf(type);
    }

    result.clamp = in_.Has("clamp") && !saturates_;
    result.scale = static_cast<float>(in_.Get("mul", 1)) / static_cast<float>(in_.Get("div", 1));
    const bool can_finish =
        result.format == Format::kF32 || result.format == Format::kF16 || result.format == Format::kBf16;
    if (!can_finish && (result.clamp || result.scale != 1)) decoding_.Refuse("an output modifier");
    result.plain = result.vector >= 0 && result.part.width == 32 && !result.clamp && result.scale == 1;
    return result;
  }

  const Decoding& decoding_;
  const isa::Instruction& in_;
  const Packing packing_;
  const bool mixed_;
  NamedTypes types_;
  int position_;
  int operands_taken_ = 0;
  bool saturates_ = false;
  AluStep step_;
};

}  // namespace

OpPointer MakeVectorAluOp(const Decoding& decoding) {
  if (decoding.name() == "v_nop") return MakeOp([](Wave&) {});
  if (decoding.in.second != nullptr) {
    const Decoding second{*decoding.in.second, decoding.index, decoding.dispatch, decoding.registers,
                          decoding.simd};
    return MakeAluOp(decoding.simd, StepBuilder(decoding, kWhole).Build(),
                     StepBuilder(second, kWhole).Build());
  }
  if (decoding.name().starts_with("v_pk_")) {
    return MakeAluOp(decoding.simd, StepBuilder(decoding, kLowElement).Build(),
                     StepBuilder(decoding, kHighElement).Build());
  }
  return MakeAluOp(decoding.simd, StepBuilder(decoding, kWhole).Build());
}

}  // namespace wavegate::emulator

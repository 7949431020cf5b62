#include "analyzers/emulator/ops/matrix_shape.h"

#include <algorithm>
#include <charconv>

namespace wavegate::emulator {
namespace {

using enum Element;

// The type that `text` starts with, as that of A (side 0) or B (side 1).
Element ElementNamed(const Decoding& decoding, std::string_view text, int side) {
  const bool fnuz = decoding.generation() == isa::Generation::kGfx942;
  const bool is_signed = (decoding.in.Get("neg_lo") >> side & 1) != 0;
  if (text.starts_with("f8f6f4")) {
    const int64_t format = decoding.in.Get(side == 0 ? "cbsz" : "blgp");
    if (format > 4) decoding.Refuse("this format");
    return std::array{kFp8, kBf8, kFp6, kBf6, kFp4}[format];
  }
  if (side == 1 && (text.ends_with("_fp8") || text.ends_with("_bf8"))) text = text.substr(text.size() - 3);
  const std::pair<std::string_view, Element> names[] = {{"f64", kF64},
                                                        {"f32", kF32},
                                                        {"xf32", kXf32},
                                                        {"f16", kF16},
                                                        {"bf16", kBf16},
                                                        {"i32", kI32},
                                                        {"i8", kI8},
                                                        {"iu8", is_signed ? kI8 : kU8},
                                                        {"iu4", is_signed ? kI4 : kU4},
                                                        {"fp8", fnuz ? kFp8Fnuz : kFp8},
                                                        {"bf8", fnuz ? kBf8Fnuz : kBf8}};
  for (const auto& [name, element] : names) {
    if (text.starts_with(name)) return element;
  }
  decoding.Refuse();
}

int TakeNumber(std::string_view& text) {
  int number = 0;
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  if (text.starts_with('x') || text.starts_with('_')) text.remove_prefix(1);
  return number;
}

}  // namespace

int BitsOf(Element element) {
  if (element == kF64) return 64;
  if (element == kF32 || element == kXf32 || element == kI32) return 32;
  if (element == kF16 || element == kBf16) return 16;
  if (element == kFp6 || element == kBf6) return 6;
  return element == kI4 || element == kU4 || element == kFp4 ? 4 : 8;
}

MatrixShape::MatrixShape(const Decoding& decoding) : lanes(decoding.lanes()) {
  std::string_view rest = decoding.name();
  const auto prefixes =
      std::to_array<std::string_view>({"v_mfma_scale_", "v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"});
  const auto* prefix =
      std::ranges::find_if(prefixes, [&](std::string_view one) { return rest.starts_with(one); });
  if (prefix == prefixes.end()) decoding.Refuse();
  rest.remove_prefix(prefix->size());
  sparse = prefix->starts_with("v_s");
  result = ElementNamed(decoding, rest, 0);
  rest.remove_prefix(rest.find('_') + 1);
  size = TakeNumber(rest);
  const int columns = TakeNumber(rest);
  depth = TakeNumber(rest);
  if (const size_t count = rest.find("b_"); count <= 2) rest.remove_prefix(count + 2);
  inputs = {ElementNamed(decoding, rest, 0), ElementNamed(decoding, rest, 1)};
  if (columns != size || (size != 4 && size != 16 && size != 32)) decoding.Refuse();

  if (decoding.IsGfx9()) {
    result_registers = decoding.operand(0).reg.count / (result == kF64 ? 2 : 1);
    blocks = result_registers * lanes / (size * size);
    if (blocks < 1 || blocks * size > lanes) decoding.Refuse("these operands");
  } else {
    layout = decoding.generation() >= isa::Generation::kGfx12 ? kWmmaGfx12 : kWmmaGfx11;
    result_registers = size * size / lanes;
    if (sparse && (lanes != 32 || BitsOf(inputs[0]) < 8)) decoding.Refuse(lanes != 32 ? "wave64" : "");
  }
  // On gfx11 every 16 lanes hold a copy of the whole operand.
  groups = layout == kWmmaGfx11 ? 1 : lanes / (size * blocks);
  items = depth / groups;
  // In wave64, gfx12's 4-bit operands fill half of the lanes.
  if (layout == kWmmaGfx12 && items * BitsOf(inputs[0]) < 32) {
    groups /= 2;
    items *= 2;
  }
  if (items < 1 || items > 32) decoding.Refuse();
}

int MatrixShape::RowOffset(int row, int block) const {
  const auto at = [](int reg, int lane) { return kMostLanes * reg + lane; };
  const int lane_groups = lanes / 16;
  if (layout == kWmmaGfx11) return at(row / lane_groups, row % lane_groups * 16);
  if (layout == kWmmaGfx12) {
    return lanes == 32 ? at(row % 8, row / 8 * 16) : at(row % 4, row / 8 * 16 + row / 4 % 2 * 32);
  }
  if (result == kF64) return size == 4 ? at(0, 4 * block + 16 * row) : at(row / 4, row % 4 * 16);
  if (size == 4) return at(row, 4 * block);
  if (size == 16) return at(row % 4 + 4 * block, row / 4 * 16);
  return at(row % 4 + row / 8 * 4 + 16 * block, row / 4 % 2 * 32);
}

}  // namespace wavegate::emulator

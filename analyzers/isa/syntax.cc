#include "analyzers/isa/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

namespace wavegate::isa {
namespace {

using Words = absl::InlinedVector<std::string_view, 12>;

template <typename Value>
struct Named {
  std::string_view name;
  Value value;
};

template <typename Value, size_t kSize>
std::optional<Value> Find(const std::array<Named<Value>, kSize>& table, std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Named<Value>::name);
  return found == table.end() ? std::nullopt : std::optional(found->value);
}

bool Consume(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (text.size() < prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix)) {
    return false;
  }
  text = text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
  return true;
}

// Splits at commas and blanks outside brackets.
Words Split(std::string_view text) {
  Words words;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : ' ';
    depth += static_cast<int>(c == '(' || c == '[') - static_cast<int>(c == ')' || c == ']');
    if ((depth > 0 && i < text.size()) || (c != ' ' && c != ',' && c != '\t')) continue;
    if (i > start) words.push_back(text.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

std::optional<int64_t> Integer(std::string_view text) {
  const bool negative = Consume(text, "-");
  const int base = Consume(text, "0x") ? 16 : 10;
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return static_cast<int64_t>(negative ? 0 - value : value);
}

std::optional<RegisterRange> ReadRegister(std::string_view text) {
  struct File {
    std::string_view prefix;
    Register base;
    int size;
  };
  static constexpr auto kFiles = std::to_array<File>(
      {{"v", kVgpr0, kRegisters - kVgpr0}, {"s", kSgpr0, kVcc}, {"a", kAgpr0, 256}, {"ttmp", kTtmp0, 16}});
  for (const File& file : kFiles) {
    std::string_view rest = text;
    if (!Consume(rest, file.prefix)) continue;
    Consume(rest, "[", "]");
    const size_t colon = rest.find(':');
    const auto first = Integer(rest.substr(0, colon));
    const auto last = colon == std::string_view::npos ? first : Integer(rest.substr(colon + 1));
    if (!first || !last || *first < 0 || *last < *first || *last >= file.size) break;
    return RegisterRange{static_cast<Register>(file.base + *first),
                         static_cast<uint16_t>(*last - *first + 1)};
  }

  static constexpr auto kPairs = std::to_array<Named<Register>>(
      {{"vcc", kVcc}, {"exec", kExec}, {"flat_scratch", kFlatScratch}, {"xnack_mask", kXnackMask}});
  if (text == "m0") return RegisterRange{kM0, 1};
  if (text == "src_scc" || text == "scc") return RegisterRange{kScc, 1};
  const bool high = Consume(text, "", "_hi");
  const bool single = high || Consume(text, "", "_lo");
  const auto base = Find(kPairs, text);
  if (!base) return std::nullopt;
  return RegisterRange{static_cast<Register>(*base + (high ? 1 : 0)), static_cast<uint16_t>(single ? 1 : 2)};
}

// hwreg(HW_REG_MODE, 4, 2). Registers that nothing models all become id 0, which no target uses.
int64_t HardwareRegister(const Words& fields) {
  static constexpr auto kIds = std::to_array<Named<int64_t>>({{"MODE", 1},
                                                              {"STATUS", 2},
                                                              {"HW_ID", 4},
                                                              {"SH_MEM_BASES", 15},
                                                              {"HW_ID1", 23},
                                                              {"FLAT_SCR_LO", 20},
                                                              {"FLAT_SCR_HI", 21},
                                                              {"SCHED_MODE", 26}});
  if (fields.empty()) return 0;
  std::string_view name = fields[0];
  Consume(name, "HW_REG_");
  Consume(name, "WAVE_");
  const int64_t id = Find(kIds, name).value_or(Integer(name).value_or(0));
  const int64_t offset = fields.size() == 3 ? Integer(fields[1]).value_or(0) : 0;
  const int64_t width = fields.size() == 3 ? Integer(fields[2]).value_or(32) : 32;
  return (id & 63) | (offset & 31) << 6 | ((width - 1) & 31) << 11;
}

int64_t IndexedOperands(const Words& fields) {
  static constexpr auto kBits =
      std::to_array<Named<int64_t>>({{"SRC0", 1}, {"SRC1", 2}, {"SRC2", 4}, {"DST", 8}});
  int64_t mask = 0;
  for (const std::string_view field : fields) mask |= Find(kBits, field).value_or(0);
  return mask;
}

// The 16-bit pattern of ds_swizzle_b32.
std::optional<int64_t> Swizzle(const Words& fields) {
  if (fields.size() < 2) return std::nullopt;
  const auto number = [&](size_t i) { return i < fields.size() ? Integer(fields[i]).value_or(0) & 63 : 0; };
  const auto masks = [](int64_t keep, int64_t set, int64_t flip) { return keep | set << 5 | flip << 10; };
  const std::string_view mode = fields[0];
  if (mode == "QUAD_PERM") return 0x8000 | number(1) | number(2) << 2 | number(3) << 4 | number(4) << 6;
  if (mode == "SWAP") return masks(31, 0, number(1));
  if (mode == "REVERSE") return masks(31, 0, (number(1) - 1) & 31);
  if (mode == "BROADCAST") return masks((32 - number(1)) & 31, number(2), 0);
  if (mode == "FFT") return 0xe000 | number(1);
  if (mode == "ROTATE") return 0xc000 | number(1) << 10 | number(2) << 5;
  if (mode != "BITMASK_PERM" || fields[1].size() != 7) return std::nullopt;
  int64_t pattern = 0;
  for (const char c : fields[1].substr(1, 5)) {
    pattern = pattern << 1 | masks(c == 'p' || c == 'i' ? 1 : 0, c == '1' ? 1 : 0, c == 'i' ? 1 : 0);
  }
  return pattern;
}

std::optional<Operand> ReadConstant(std::string_view text) {
  const bool literal = Consume(text, "lit(", ")") || Consume(text, "lit64(", ")");
  if (const auto value = Integer(text)) {
    const bool hexadecimal = text.find('x') != std::string_view::npos;
    return Operand{.kind = literal || hexadecimal ? Operand::kLiteral : Operand::kInteger, .value = *value};
  }
  if (text.find('.') == std::string_view::npos) return std::nullopt;
  float real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return Operand{.kind = Operand::kFloat, .real = real};
}

std::optional<Operand> ReadSymbolic(std::string_view text) {
  static constexpr auto kSources =
      std::to_array<Named<Operand::NamedSource>>({{"shared_base", Operand::kSharedBase},
                                                  {"shared_limit", Operand::kSharedLimit},
                                                  {"private_base", Operand::kPrivateBase},
                                                  {"private_limit", Operand::kPrivateLimit},
                                                  {"vccz", Operand::kVccz},
                                                  {"execz", Operand::kExecz}});
  if (text == "off" || text == "null") return Operand{};
  if (Consume(text, "src_")) {
    return Operand{.kind = Operand::kNamed, .value = Find(kSources, text).value_or(Operand::kOther)};
  }
  if (Consume(text, "hwreg(", ")"))
    return Operand{.kind = Operand::kLiteral, .value = HardwareRegister(Split(text))};
  if (Consume(text, "gpr_idx(", ")"))
    return Operand{.kind = Operand::kLiteral, .value = IndexedOperands(Split(text))};
  if (Consume(text, "sendmsg(", ")")) {
    return Operand{.kind = Operand::kLiteral, .value = text == "MSG_DEALLOC_VGPRS" ? 3 : 0};
  }
  return std::nullopt;
}

std::optional<Operand> ReadOperand(std::string_view text) {
  if (auto constant = ReadConstant(text)) return constant;
  const bool neg = Consume(text, "-") || Consume(text, "neg(", ")");
  const bool abs = Consume(text, "|", "|") || Consume(text, "abs(", ")");
  const bool sext = Consume(text, "sext(", ")");
  Halves halves = kBothHalves;
  if (Consume(text, "", ".l")) halves = kLowHalf;
  if (Consume(text, "", ".h")) halves = kHighHalf;

  std::optional<Operand> operand;
  if (const auto reg = ReadRegister(text))
    operand = Operand{.kind = Operand::kRegister, .halves = halves, .reg = *reg};
  if (!operand) operand = ReadConstant(text);
  if (!operand) operand = ReadSymbolic(text);
  if (!operand) return std::nullopt;
  operand->neg = neg;
  operand->abs = abs;
  operand->sext = sext;
  return operand;
}

int64_t ModifierValue(std::string_view name, std::string_view text) {
  static constexpr auto kSymbols = std::to_array<Named<int64_t>>({{"BYTE_1", 1},
                                                                  {"BYTE_2", 2},
                                                                  {"BYTE_3", 3},
                                                                  {"WORD_0", 4},
                                                                  {"WORD_1", 5},
                                                                  {"DWORD", 6},
                                                                  {"UNUSED_SEXT", 1},
                                                                  {"UNUSED_PRESERVE", 2},
                                                                  {"SCOPE_SE", 1},
                                                                  {"SCOPE_DEV", 2},
                                                                  {"SCOPE_SYS", 3},
                                                                  {"MATRIX_FMT_BF8", 1},
                                                                  {"MATRIX_FMT_FP6", 2},
                                                                  {"MATRIX_FMT_BF6", 3},
                                                                  {"MATRIX_FMT_FP4", 4}});
  if (const auto value = Integer(text)) return *value;
  if (Consume(text, "swizzle(", ")")) return Swizzle(Split(text)).value_or(0);
  if (Consume(text, "[", "]")) {
    int bits = 1;
    if (name == "quad_perm") bits = 2;
    if (name == "dpp8") bits = 3;
    const Words elements = Split(text);
    int64_t packed = 0;
    for (size_t i = 0; i < std::min<size_t>(elements.size(), 8); ++i) {
      packed |= (Integer(elements[i]).value_or(0) & 7) << (i * bits);
    }
    return packed;
  }
  // Of a cache policy, only whether an atomic returns its old value matters.
  if (name == "th" && Consume(text, "TH_ATOMIC_0x")) return Integer(text).value_or(0) & 1;
  if (name == "th") return text.ends_with("RETURN") ? 1 : 0;
  return Find(kSymbols, text).value_or(0);
}

bool IsName(std::string_view text) {
  const auto letter = [](char c) { return c >= 'a' && c <= 'z'; };
  return !text.empty() && letter(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return letter(c) || c == '_' || (c >= '0' && c <= '9'); });
}

std::optional<Modifier> ReadModifier(std::string_view text) {
  const size_t end = text.find_first_of(":(");
  const std::string_view name = text.substr(0, end);
  if (!IsName(name)) return std::nullopt;
  if (end == std::string_view::npos) return Modifier{std::string(name), 1};
  std::string_view value = text.substr(end);
  if (!Consume(value, ":") && !Consume(value, "(", ")")) return std::nullopt;
  const bool is_offset = name.find("offset") != std::string_view::npos;
  if (is_offset && !Integer(value) && !value.starts_with("swizzle(")) return std::nullopt;
  return Modifier{std::string(name), ModifierValue(name, value)};
}

// Whether `word` of `text`, which passes for a modifier, stands where the next operand would and is no flag.
// Source may put a comma ahead of a flag, so the comma alone does not tell.
bool IsUndefinedOperand(std::string_view text, std::string_view word) {
  static constexpr auto kFlags = std::to_array<std::string_view>(
      {"offen", "idxen", "glc", "slc", "scc", "sc0", "sc1", "nt", "lds", "gds", "tfe", "clamp", "row_mirror",
       "row_half_mirror", "bps", "lit", "lts", "r", "t"});
  const std::string_view ahead = text.substr(0, word.data() - text.data());
  return ahead[ahead.find_last_not_of(" \t")] == ',' && IsName(word) &&
         std::ranges::find(kFlags, word) == kFlags.end();
}

void ReadMnemonic(std::string_view word, Instruction& instruction) {
  static constexpr auto kSuffixes = std::to_array<Named<Encoding>>({{"_e64_dpp", Encoding::kDpp},
                                                                    {"_dpp", Encoding::kDpp},
                                                                    {"_sdwa", Encoding::kSdwa},
                                                                    {"_e32", Encoding::kE32},
                                                                    {"_e64", Encoding::kE64}});
  for (const auto& [suffix, encoding] : kSuffixes) {
    if (Consume(word, "", suffix)) instruction.encoding = encoding;
  }
  instruction.mnemonic = Consume(word, "v_dual_") ? "v_" + std::string(word) : std::string(word);
}

}  // namespace

bool ReadSyntax(std::string_view text, Instruction& instruction) {
  constexpr size_t kMostOperands = 16;
  const Words words = Split(text);
  if (words.empty() || !IsName(words[0])) return false;
  ReadMnemonic(words[0], instruction);
  if (words[0] == "s_version") return true;  // Its symbolic operand is a note for tools.
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (word == "|" || word == "&") continue;  // Between the fields of s_delay_alu and s_waitcnt.
    // On a memory instruction of gfx90a, scc is a cache policy.
    const bool is_policy = word == "scc" && !words[0].starts_with("s_") && !words[0].starts_with("v_");
    if (const auto operand = is_policy ? std::nullopt : ReadOperand(word)) {
      // What passed for a modifier was then an operand whose name nothing defines.
      if (operand->IsRegister() && !instruction.modifiers.empty()) return false;
      if (instruction.operands.size() == kMostOperands) return false;
      instruction.operands.push_back(*operand);
      continue;
    }
    auto modifier = ReadModifier(word);
    if (!modifier || (instruction.modifiers.empty() && IsUndefinedOperand(text, word))) return false;
    instruction.modifiers.push_back(*std::move(modifier));
  }
  return true;
}

}  // namespace wavegate::isa

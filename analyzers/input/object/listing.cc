#include "analyzers/input/object/listing.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analyzers/input/object/refusals.h"
#include "analyzers/input/object/text_lines.h"
#include "analyzers/isa/listing_lines.h"
#include "llvm/ADT/StringExtras.h"

namespace wavegate::object {
namespace {

using llvm::StringRef;

// A longer stretch with no instruction starts a new section of the image, and costs no memory.
constexpr uint64_t kLongestHole = 4096;
constexpr uint32_t kNopWord = 0xbf800000;

bool IsPadding(StringRef text) { return isa::KindOfLine(text) == isa::LineKind::kPadding; }
bool IsEnd(const TextInstruction& instruction) {
  return isa::KindOfLine(instruction.text) == isa::LineKind::kEnd;
}
bool IsBranch(StringRef text) {
  const isa::LineKind kind = isa::KindOfLine(text);
  return kind == isa::LineKind::kBranch || kind == isa::LineKind::kJump;
}
bool NeverFallsThrough(StringRef text) { return isa::KindOfLine(text) >= isa::LineKind::kJump; }

// The name in "0000000000001900 <name>:". Older tools print no brackets. Empty for any other line.
StringRef SymbolOn(StringRef line) {
  if (!line.consume_back(":")) return "";
  const auto [first, rest] = line.split(' ');
  if (!rest.empty() && !line.starts_with("<")) line = llvm::all_of(first, llvm::isHexDigit) ? rest : "";
  return line.starts_with("<") && line.ends_with(">") ? line.drop_front().drop_back() : line;
}

// TensileLite's label_ASM_Start shares the entry's address, and objdump prints it in place of the name.
bool IsLocalLabel(StringRef name) { return name.starts_with("label_") && name != "label_ASM_Start"; }

// A listing has no descriptor, so the width of EXEC tells the wave size.
int WaveSize(const isa::Target& target, std::span<const TextInstruction> code) {
  const bool uses_wide_masks = std::ranges::any_of(code, isa::UsesWideMask, &TextInstruction::text);
  return uses_wide_masks ? 64 : target.DefaultWaveSize();
}

class ListingMap : public SourceMap {
 public:
  void Add(uint64_t address, uint32_t line) { lines_.emplace_back(address, line); }

  std::vector<SourceLine> Find(uint64_t address) const override {
    const auto found = std::ranges::lower_bound(lines_, std::pair(address, 0U));
    if (found == lines_.end() || found->first != address) return {};
    return {{.line = found->second}};
  }

 private:
  std::vector<std::pair<uint64_t, uint32_t>> lines_;
};

class ListingReader {
 public:
  explicit ListingReader(const isa::Target& target) : object_{.target = target, .source_map = lines_} {}

  absl::Status ReadLine(StringRef text, uint32_t number) {
    if (const std::optional<ListingLine> line = ParseListingLine(text)) return AddInstruction(*line, number);
    if (const StringRef symbol = SymbolOn(text); !symbol.empty()) {
      if (symbol_.empty() && !IsLocalLabel(symbol)) symbol_ = symbol;
    } else if (StartsWithMnemonic(text)) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number,
                       ": this instruction lacks its '// ADDRESS: ENCODING'; keep those comments, and give "
                       "dccobjdump --show-instruction-encoding"));
    }
    return absl::OkStatus();
  }

  size_t image_bytes() const { return object_.image.size(); }

  CodeObject Finish() && {
    std::erase_if(pieces_, [&](const Piece& piece) {
      const uint64_t address = object_.text_instructions[piece.first].address;
      const auto branch = first_branch_to_.find(address);
      if (piece.first == 0 || branch == first_branch_to_.end()) return false;
      // A kernel may open with a loop.
      return branch->second < address || object_.PrintedAddress(address) % isa::kEntryAlignment != 0;
    });
    const std::span<const TextInstruction> all = object_.text_instructions;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      const size_t end = i + 1 < pieces_.size() ? pieces_[i + 1].first : all.size();
      pieces_[i].code = all.subspan(pieces_[i].first, end - pieces_[i].first);
    }
    const auto is_kernel = [&](const Piece& piece) {
      return object_.PrintedAddress(piece.code.front().address) % isa::kEntryAlignment == 0 &&
             std::ranges::any_of(piece.code, IsEnd);
    };
    const bool is_excerpt = std::ranges::none_of(pieces_, is_kernel);
    for (const Piece& piece : pieces_) AddCode(piece, is_kernel(piece), is_excerpt);
    return std::move(object_);
  }

 private:
  // From a symbol that code does not fall into, to the next one.
  struct Piece {
    StringRef name;
    size_t first;
    std::span<const TextInstruction> code;
  };

  absl::Status AddInstruction(const ListingLine& line, uint32_t number) {
    if (isa::IsEndOfOtherTargets(object_.target, line.text, line.words[0])) {
      return ArchConflict(
          object_.target.has().encodings < isa::Encodings::kGfx11 ? "gfx11 or later" : "gfx9 or gfx10",
          object_.target);
    }
    const bool starts_section = MoveTo(line.address);
    if (starts_section || (!symbol_.empty() && !falls_through_)) {
      pieces_.push_back({.name = symbol_, .first = object_.text_instructions.size()});
    }
    symbol_ = "";
    if (!IsPadding(line.text)) falls_through_ = !NeverFallsThrough(line.text);

    TextInstruction instruction{.address = object_.image.size(),
                                .size = static_cast<int>(line.words.size_in_bytes()),
                                .text = line.text.split(';').first.rtrim().str()};
    if (IsBranch(line.text)) {
      // The operand may be a label, and labels repeat from kernel to kernel. The encoding is exact.
      const auto field = static_cast<uint16_t>(line.words[0]);
      instruction.text = absl::StrCat(line.text.rsplit(' ').first.rtrim().str(), " ", field);
      first_branch_to_.emplace(
          instruction.address + instruction.size + int64_t{4} * static_cast<int16_t>(field),
          instruction.address);
    }
    for (const uint32_t word : line.words) AppendWord(word);
    next_printed_ = line.address + instruction.size;
    lines_->Add(instruction.address, number);
    object_.text_instructions.push_back(std::move(instruction));
    return absl::OkStatus();
  }

  // Brings the end of the image to `printed`. True if that takes a new section.
  bool MoveTo(uint64_t printed) {
    const uint64_t hole = printed - next_printed_;
    if (object_.placed_sections.empty() || hole > kLongestHole || hole % sizeof kNopWord != 0) {
      if (falls_through_) object_.omissions.push_back(object_.text_instructions.back().address);
      object_.placed_sections.push_back({.address = object_.image.size(), .printed_address = printed});
      return true;
    }
    if (hole != 0 && (falls_through_ || symbol_.empty())) {
      object_.omissions.push_back(object_.text_instructions.back().address);
    }
    for (uint64_t filled = 0; filled < hole; filled += sizeof kNopWord) AppendWord(kNopWord);
    return false;
  }

  void AppendWord(uint32_t word) {
    object_.image.resize(object_.image.size() + sizeof word);
    std::memcpy(&object_.image[object_.image.size() - sizeof word], &word, sizeof word);
  }

  void AddCode(const Piece& piece, bool is_kernel, bool is_excerpt) {
    std::span<const TextInstruction> code = piece.code;
    while (code.size() > 1 && IsPadding(code.back().text)) code = code.first(code.size() - 1);
    const uint64_t address = code.front().address;
    const uint64_t size = code.back().address + code.back().size - address;
    if (!is_kernel && !is_excerpt) return object_.functions.push_back({.address = address, .size = size});
    const bool has_name = !piece.name.empty() && !piece.name.starts_with("label_");
    object_.kernels.push_back(
        {.name = has_name ? piece.name.str()
                          : absl::StrCat("kernel_at_0x", absl::Hex(object_.PrintedAddress(address))),
         .address = address,
         .size = size,
         .is_whole = is_kernel,
         // The code may use all that a descriptor can ask for.
         .descriptor = {.wave_size = WaveSize(object_.target, code),
                        .workitem_id_dimensions = 3,
                        .named_barriers = isa::kMostNamedBarriers}});
  }

  std::shared_ptr<ListingMap> lines_ = std::make_shared<ListingMap>();
  CodeObject object_;
  std::vector<Piece> pieces_;
  absl::flat_hash_map<uint64_t, uint64_t> first_branch_to_;
  StringRef symbol_;  // The one that the next instruction follows.
  uint64_t next_printed_ = 0;
  bool falls_through_ = false;
};

// Tools that extract a code object from a bundle name it after its target, as in
// "a.so-hipv4-amdgcn-amd-amdhsa--gfx936.out". Any other name proves nothing.
std::optional<isa::Target> TargetInBanner(StringRef banner) {
  const absl::StatusOr<isa::Target> target =
      isa::ParseTarget(banner.split("amdhsa--").second.take_while(llvm::isAlnum));
  return target.ok() ? std::optional(*target) : std::nullopt;
}

absl::StatusOr<isa::Target> ChooseTarget(std::string_view text, const std::optional<isa::Target>& arch) {
  std::set<std::string> named;
  bool any_fits = false;
  for (TextLines lines(text); lines.Next();) {
    if (!IsListingBanner(lines.text())) continue;
    const std::optional<isa::Target> target = TargetInBanner(lines.text());
    if (target) named.insert(target->Name());
    any_fits |= !target || (arch && target->CompatibleWith(*arch));
  }
  if (arch && (any_fits || named.empty())) return *arch;
  if (arch) return ArchConflict(absl::StrJoin(named, ", "), *arch);
  if (named.size() == 1) return isa::ParseTarget(*named.begin());
  return absl::InvalidArgumentError(
      named.empty()
          ? "this is a disassembly listing, which does not name its processor; give --arch"
          : "this listing holds code for " + absl::StrJoin(named, ", ") + "; choose one with --arch");
}

}  // namespace

absl::StatusOr<CodeObject> LoadListing(std::string_view pasted, const OpenOptions& options) {
  const std::string text = absl::StrReplaceAll({pasted.data(), pasted.size()}, {{"\u00a0", " "}});
  const absl::StatusOr<isa::Target> target = ChooseTarget(text, options.arch);
  if (!target.ok()) return target.status();
  ListingReader reader(*target);
  bool is_selected = true;
  for (TextLines lines(text); lines.Next();) {
    if (IsListingBanner(lines.text()))
      is_selected = TargetInBanner(lines.text()).value_or(*target).CompatibleWith(*target);
    if (!is_selected) continue;
    absl::Status status = reader.ReadLine(lines.text(), lines.number());
    if (status.ok()) status = options.unpacked_bytes.Check(reader.image_bytes(), "bytes of listed code");
    if (!status.ok()) return status;
  }
  CodeObject object = std::move(reader).Finish();
  if (absl::Status status = options.kernels.Check(object.kernels.size(), "kernels in a listing");
      !status.ok()) {
    return status;
  }
  return object;
}

}  // namespace wavegate::object

#include "analyzers/emulator/core/device_printf.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace wavegate::emulator {
namespace {

constexpr int kWidest = 9999;

class Arguments {
 public:
  explicit Arguments(std::span<const uint64_t> words) : words_(words) {}

  uint64_t Word() {
    if (words_.empty()) return 0;
    const uint64_t word = words_.front();
    words_ = words_.subspan(1);
    return word;
  }
  std::string Text() {
    std::string_view text(reinterpret_cast<const char*>(words_.data()), words_.size_bytes());
    text = text.substr(0, text.find('\0'));
    words_ = words_.subspan(std::min(words_.size(), text.size() / sizeof(uint64_t) + 1));
    return std::string(text);
  }

 private:
  std::span<const uint64_t> words_;
};

// `middle` is what stands between the % and the conversion.
std::string Converted(std::string_view middle, char conversion, Arguments& arguments) {
  std::string format = "%";
  int bits = 32;
  int digits = 0;
  for (const char letter : middle) {
    digits = absl::ascii_isdigit(letter) ? digits + 1 : 0;
    if (letter == '*') {
      absl::StrAppend(&format, std::clamp(static_cast<int>(arguments.Word()), -kWidest, kWidest));
    } else if (absl::ascii_isalpha(letter)) {
      bits = letter == 'h' ? std::max(bits / 2, 8) : 64;
    } else if (digits <= 4) {
      format += letter;
    }
  }
  format += conversion;
  std::string text;
  const auto print = [&](const auto& value) {
    return absl::FormatUntyped(&text, absl::UntypedFormatSpec(format), {absl::FormatArg(value)}) ? text
                                                                                                 : format;
  };
  if (conversion == 's') return print(arguments.Text());
  const uint64_t word = arguments.Word();
  if (conversion == 'p') return word == 0 ? "(nil)" : absl::StrCat("0x", absl::Hex(word));
  if (conversion == 'c') return print(static_cast<char>(word));
  const uint64_t raised = word << (64 - bits);
  if (conversion == 'd' || conversion == 'i') return print(static_cast<int64_t>(raised) >> (64 - bits));
  if (std::string_view("ouxX").find(conversion) != std::string_view::npos)
    return print(raised >> (64 - bits));
  return print(std::bit_cast<double>(word));
}

}  // namespace

std::string DevicePrintf(std::span<const uint64_t> words) {
  Arguments arguments(words);
  const std::string format = arguments.Text();
  std::string text;
  for (std::string_view rest = format; !rest.empty();) {
    const size_t start = rest.find('%');
    const size_t end =
        start == std::string_view::npos ? start : rest.find_first_of("%diouxXfFeEgGaAcsp", start + 1);
    if (end == std::string_view::npos) return text.append(rest);
    text += rest.substr(0, start);
    text += rest[end] == '%' ? "%" : Converted(rest.substr(start + 1, end - start - 1), rest[end], arguments);
    rest.remove_prefix(end + 1);
  }
  return text;
}

}  // namespace wavegate::emulator

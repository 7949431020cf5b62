#include "workers/device/target_choice.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace wavegate::engine {
namespace {

using isa::Feature;

constexpr auto kPreferred =
    std::to_array<std::string_view>({"gfx942", "gfx950", "gfx90a", "gfx1201", "gfx1100"});

// A real device has each feature on or off.
void AddForms(isa::Target target, std::vector<isa::Target>& forms) {
  const bool is_gfx9 = target.has().encodings == isa::Encodings::kGfx9;
  const bool has_ecc = is_gfx9 && (target.processor->traits & isa::Processor::kNoEcc) == 0;
  for (const Feature sramecc : {Feature::kOn, Feature::kOff}) {
    for (const Feature xnack : {Feature::kOff, Feature::kOn}) {
      const isa::Target form{target.processor, is_gfx9 ? xnack : target.xnack,
                             has_ecc ? sramecc : target.sramecc};
      if (form.CompatibleWith(target)) forms.push_back(form);
    }
  }
}

int NumberIn(std::string_view digits, int base) {
  int number = 0;
  std::from_chars(digits.begin(), digits.end(), number, base);
  return number;
}

}  // namespace

TargetChoice::TargetChoice(std::optional<isa::Target> given) {
  if (given) {
    AddForms(*given, candidates_);
    return;
  }
  for (const std::string_view name : kPreferred) AddForms(*isa::ParseTarget(name), candidates_);
  for (const isa::Processor& processor : isa::Processors()) {
    if (isa::Target{&processor}.has().replay && !processor.name.ends_with("-generic"))
      AddForms({&processor}, candidates_);
  }
}

bool TargetChoice::Narrow(std::span<const isa::Target> built_for) {
  std::vector<isa::Target> kept = candidates_;
  std::erase_if(kept, [&](const isa::Target& device) {
    return std::ranges::none_of(built_for, [&](const isa::Target& code) { return code.RunsOn(device); });
  });
  if (!kept.empty()) candidates_ = kept;
  return !kept.empty();
}

protocol::hip::Properties PropertiesOf(const isa::Target& target, int compute_units) {
  // After "gfx": the major version, and one hexadecimal digit each for the minor and the stepping.
  const std::string_view digits = target.processor->name.substr(3);
  const size_t minor = digits.size() - 2;
  return {.major = NumberIn(digits.substr(0, minor), 10),
          .minor = NumberIn(digits.substr(minor, 1), 16),
          .stepping = NumberIn(digits.substr(minor + 1), 16),
          .wave_size = target.DefaultWaveSize(),
          .compute_units = compute_units,
          .lds_bytes = target.processor->lds_bytes};
}

}  // namespace wavegate::engine

// Which GPU a program is told that it has.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analyzers/isa/target.h"
#include "workers/protocol/hip_messages.h"

namespace wavegate::engine {

class TargetChoice {
 public:
  explicit TargetChoice(std::optional<isa::Target> given);

  // Keeps the candidates that run one of these, unless none does. Returns whether any does.
  bool Narrow(std::span<const isa::Target> built_for);
  const isa::Target& target() const { return candidates_.front(); }

 private:
  // The preferred one first.
  std::vector<isa::Target> candidates_;
};

protocol::hip::Properties PropertiesOf(const isa::Target& target, int compute_units);

}  // namespace wavegate::engine

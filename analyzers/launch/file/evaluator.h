// The values of a launch file's expressions for one kernel and shape, and the steps that turn the file into a
// plan. Everything here throws spec::Error for a mistake.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzers/launch/file/launch_spec.h"
#include "analyzers/launch/plan/plan.h"

namespace wavegate::launch {

struct Evaluator {
  Scope scope;
  // For messages, such as " at 64x64x32". Empty if there is no shape.
  std::string at_shape;

  Number Evaluate(const spec::Value& value) const;
  double WholeWithin(const spec::Value& value, double lowest, double highest) const;
  uint64_t Count(const spec::Value& value, uint64_t most = uint64_t{1} << 53) const;
  std::vector<uint64_t> Counts(const std::vector<spec::Value>& values) const;

  // Empty if no condition holds.
  template <typename T>
  std::optional<T> TryToChoose(const spec::Choice<T>& choice) const {
    for (const auto& [thing, condition] : choice.options) {
      if (!condition || Evaluate(*condition).value != 0) return thing;
    }
    return std::nullopt;
  }

  // `absent` is for a key that the file leaves out.
  template <typename T>
  T Choose(const spec::Choice<T>& choice, T absent = {}) const {
    if (choice.options.empty()) return absent;
    if (std::optional<T> thing = TryToChoose(choice)) return *std::move(thing);
    throw spec::Error(choice.line, "no condition holds" + at_shape + "; end the choice with \"otherwise\"");
  }
};

void AddBuffers(const spec::File& file, const Evaluator& evaluator, Plan& plan);
// The buffers must have been added. A GEMM narrows the random ranges that the file leaves open.
void AddReference(const spec::File& file, const Evaluator& evaluator, Plan& plan);
void AddLaunch(const spec::Launch& given, KernelRef code, const Evaluator& evaluator, Plan& plan);

// Random whole numbers up to `reach`, or as far as the type keeps them exact.
Random DefaultRange(Type type, double reach);

}  // namespace wavegate::launch

#include "analyzers/static/paths/argument_facts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace wavegate::paths {
namespace {

constexpr uint64_t kLargestBound = 1 << 16;

}  // namespace

void ArgumentFacts::Learn(std::span<const HeldArgument> held, const ScalarFacts& scalars) {
  for (const auto [reg, offset, may_be_replaced] : held) {
    // A signed test lets negative sizes through too, which nobody passes.
    const ValueSet values = scalars.ValuesOf(isa::RegisterRange{reg, 1}) & ValueSet::Between(0, INT32_MAX);
    if (values.empty() || values.max() > kLargestBound) continue;
    const Bound bound{offset, static_cast<uint32_t>(values.min()), static_cast<uint32_t>(values.max()),
                      may_be_replaced};
    const auto known = std::ranges::lower_bound(bounds_, offset, {}, &Bound::offset);
    if (known == bounds_.end() || known->offset != offset) {
      bounds_.insert(known, bound);
    } else if (bound.most - bound.least < known->most - known->least) {
      *known = bound;
    }
  }
}

bool ArgumentFacts::Join(const ArgumentFacts& other) {
  std::vector<Bound> shared;
  for (const Bound& ours : bounds_) {
    const auto theirs = std::ranges::find(other.bounds_, ours.offset, &Bound::offset);
    if (theirs == other.bounds_.end()) continue;
    shared.push_back({ours.offset, std::min(ours.least, theirs->least), std::max(ours.most, theirs->most),
                      ours.may_be_replaced || theirs->may_be_replaced});
  }
  return std::exchange(bounds_, shared) != shared;
}

std::string ArgumentFacts::Describe(const KernelArguments& arguments) const {
  return absl::StrJoin(bounds_, " and ", [&](std::string* text, const Bound& bound) {
    const bool is_single = bound.least == bound.most;
    if (!is_single && bound.least > 0) absl::StrAppend(text, bound.least, " <= ");
    absl::StrAppend(text, arguments.names.at(bound.offset), is_single ? " = " : " <= ", bound.most,
                    bound.may_be_replaced ? " (as passed, or as the kernel sets it)" : "");
  });
}

}  // namespace wavegate::paths

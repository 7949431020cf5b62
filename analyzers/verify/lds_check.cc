#include "analyzers/verify/lds_check.h"

#include <algorithm>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "analyzers/static/lds/shapes.h"

namespace wavegate::verify {
namespace {

using Described = v1::LdsCoverage::Workgroup;
using absl::StrCat;
using Block = std::array<uint32_t, 3>;

// Also what compilers state as the maximum where the source gives none.
constexpr uint32_t kLargestWorkgroup = 1024;

bool IsValid(Block block) {
  return std::ranges::all_of(block, [](uint32_t size) { return size >= 1 && size <= kLargestWorkgroup; }) &&
         block[0] * block[1] * block[2] <= kLargestWorkgroup;
}

Described Describe(Block block, Described::Source source, std::optional<uint32_t> dynamic_lds_bytes) {
  Described described;
  described.mutable_block()->Add(block.begin(), block.end());
  described.set_source(source);
  if (dynamic_lds_bytes) described.set_dynamic_lds_bytes(*dynamic_lds_bytes);
  return described;
}

Described WorkgroupOf(const object::Kernel& kernel, const v1::ReplayOptions& options) {
  const auto dynamic =
      options.has_dynamic_lds_bytes() ? std::optional(options.dynamic_lds_bytes()) : std::nullopt;
  if (options.block() != 0) return Describe(BlockOf(options), Described::OPTION, dynamic);
  if (IsValid(kernel.required_workgroup_size))
    return Describe(kernel.required_workgroup_size, Described::REQUIRED_SIZE, dynamic);
  const bool is_bounded = kernel.max_workgroup_size != 0 && kernel.max_workgroup_size < kLargestWorkgroup;
  return Describe({is_bounded ? kernel.max_workgroup_size : kLargestWorkgroup, 1, 1},
                  is_bounded ? Described::MAXIMUM_SIZE : Described::UNKNOWN, dynamic);
}

lds::Workgroup ForAnalysis(const object::Kernel& kernel, const Described& described, size_t entry) {
  lds::Workgroup workgroup{.descriptor = kernel.descriptor,
                           .entry = entry,
                           .block = {described.block(0), described.block(1), described.block(2)},
                           .is_size_known = described.source() != Described::UNKNOWN};
  if (described.has_dynamic_lds_bytes()) workgroup.dynamic_lds_bytes = described.dynamic_lds_bytes();
  for (const object::Argument& argument : kernel.arguments) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::string suffix(1, "xyz"[axis]);
      if (argument.value_kind == "hidden_group_size_" + suffix)
        workgroup.group_size_at[axis] = argument.offset;
      if (argument.value_kind == "hidden_block_count_" + suffix)
        workgroup.block_count_at[axis] = argument.offset;
    }
    if (argument.value_kind == "hidden_dynamic_lds_size") workgroup.dynamic_lds_size_at = argument.offset;
  }
  return workgroup;
}

// The graph's entries at which waves may start.
std::vector<size_t> EntriesOf(const object::Kernel& kernel, const isa::Program& program) {
  // Firmware that preloads arguments takes the last. The code ahead of it only loads the same registers.
  if (kernel.has_descriptor) return {program.entries.size() - 1};
  std::vector<size_t> entries;
  for (size_t entry = 0; entry < program.entries.size(); ++entry) {
    const uint64_t offset = program.addresses[program.entries[entry]] - kernel.address;
    if (offset % isa::kEntryAlignment == 0) entries.push_back(entry);
  }
  return entries;
}

std::string Explain(const lds::Unchecked& unchecked, const std::string& other) {
  using enum lds::Doubt;
  const std::string partner = unchecked.other == unchecked.access ? "itself in another wave" : other;
  constexpr const char* kReplay = "A replay that executes them settles it: give --launch FILE or --shape";
  switch (unchecked.doubt) {
    case kCodeNotFollowed:
      return StrCat("the code after ", other, " could not be followed. ", kReplay);
    case kOutOfSteps:
      return StrCat("there are too many paths to follow, as at ", other, ". ", kReplay);
    case kWavesDiverge:
      return StrCat("waves may go different ways to a barrier at ", other, ". ", kReplay);
    case kNamedBarrier:
      return StrCat("it is not certain which waves meet at a named barrier, as at ", other, ". ", kReplay);
    case kUnknownSize:
      return "nothing says how large the workgroup is, and for some size this one may race with " + partner +
             ". Give --block X[xYxZ]";
    case kPolling:
      return StrCat("only a flag or a lock in LDS can order this one with ", partner, ". ", kReplay);
    case kUnknownAddress:
      return StrCat("this one's address depends on data or arguments, and no barrier parts it from ", partner,
                    ". ", kReplay);
    case kUnconfirmed:
      return StrCat("this one may race with ", partner, ", but no arguments were found that make it. ",
                    kReplay);
  }
  return "";
}

}  // namespace

LdsCheck::LdsCheck(const object::Kernel& kernel, const cfg::Graph& graph)
    : kernel_(kernel), graph_(graph), accesses_(lds::LdsAccesses(graph, kernel.descriptor)) {}

std::vector<finding::Finding> LdsCheck::Run(const v1::CheckOptions& options,
                                            std::span<const LaunchedWorkgroup> launches) {
  for (const auto& [block, dynamic_lds_bytes] : launches)
    workgroups_.push_back(Describe(block, Described::LAUNCH, dynamic_lds_bytes));
  if (launches.empty()) workgroups_.push_back(WorkgroupOf(kernel_, options.replay()));
  const auto check = [&](const lds::Workgroup& as) {
    return CheckLds(graph_, as, accesses_, !options.no_back_pressure());
  };
  std::vector<finding::Finding> findings;
  for (Described& workgroup : workgroups_) {
    for (const size_t entry : EntriesOf(kernel_, *graph_.program)) {
      std::optional<lds::Result> result;
      if (workgroup.source() == Described::MAXIMUM_SIZE) {
        result = CheckAtMaximum(ForAnalysis(kernel_, workgroup, entry), check);
        if (!result) workgroup.set_source(Described::UNKNOWN);
      }
      if (!result) result = check(ForAnalysis(kernel_, workgroup, entry));
      std::ranges::move(result->findings, std::back_inserter(findings));
      unchecked_.insert(unchecked_.end(), result->unchecked.begin(), result->unchecked.end());
    }
  }
  std::ranges::sort(unchecked_, {},
                    [](const lds::Unchecked& one) { return std::tuple(one.access, one.doubt, one.other); });
  unchecked_.erase(std::ranges::unique(unchecked_, {}, &lds::Unchecked::access).begin(), unchecked_.end());
  return findings;
}

v1::LdsCoverage LdsCheck::Coverage(const Executions& executions) const {
  v1::LdsCoverage coverage;
  coverage.set_accesses(accesses_.size());
  for (const isa::InstructionIndex access : accesses_) {
    if (!workgroups_.empty() &&
        !std::ranges::binary_search(unchecked_, access, {}, &lds::Unchecked::access)) {
      coverage.set_resolved(coverage.resolved() + 1);
    } else if (executions.Executed(access)) {
      coverage.set_replayed(coverage.replayed() + 1);
    }
  }
  coverage.mutable_workgroups()->Add(workgroups_.begin(), workgroups_.end());
  return coverage;
}

std::optional<finding::Gap> LdsCheck::Gap(const Executions& executions) const {
  std::vector<lds::Unchecked> open = unchecked_;
  std::erase_if(open, [&](const lds::Unchecked& one) { return executions.Executed(one.access); });
  if (open.empty()) return std::nullopt;
  const lds::Unchecked& first = *std::ranges::min_element(open, {}, &lds::Unchecked::doubt);
  // By its text, since a cached report is moved to other addresses.
  const std::string other = "`" + (*graph_.program)[first.other].text + "`";
  return finding::Gap{finding::Cause::kLdsUnchecked,
                      absl::StrFormat("%d of %d LDS accesses were not checked: %s", open.size(),
                                      accesses_.size(), Explain(first, other)),
                      first.access};
}

}  // namespace wavegate::verify

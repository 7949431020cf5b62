#include "analyzers/verify/inspect/profile.h"

#include <algorithm>
#include <map>
#include <string>

#include "analyzers/verify/inspect/listing.h"
#include "analyzers/verify/inspect/patterns.h"
#include "analyzers/verify/inspect/resources.h"
#include "analyzers/verify/inspect/wait_reach.h"

namespace wavegate::inspect {
namespace {

using Counts = google::protobuf::RepeatedPtrField<v1::Profile::Count>;

// A wait is close behind its load if fewer instructions than this, and no matrix instruction, lie between.
constexpr uint32_t kCloseDistance = 4;

Counts CommonestFirst(const std::map<std::string, uint32_t>& counts) {
  std::multimap<uint32_t, std::string, std::greater<>> sorted;
  for (const auto& [name, count] : counts) sorted.emplace(count, name);
  Counts out;
  for (const auto& [count, name] : sorted) {
    v1::Profile::Count& entry = *out.Add();
    entry.set_name(name);
    entry.set_count(count);
  }
  return out;
}

void AddMix(const isa::Program& program, v1::Profile& profile) {
  std::map<std::string, uint32_t> classes;
  std::map<std::string, uint32_t> mnemonics;
  for (const isa::Instruction* instruction : program.instructions) {
    ++classes[ClassOf(*instruction)];
    if (instruction->family != isa::Family::kUnknown) ++mnemonics[instruction->mnemonic];
    if (instruction->second != nullptr) ++mnemonics[instruction->second->mnemonic];
  }
  *profile.mutable_classes() = CommonestFirst(classes);
  *profile.mutable_mnemonics() = CommonestFirst(mnemonics);
}

void AddWaits(const Subject& subject, v1::Profile& profile) {
  const cfg::Graph graph = cfg::BuildGraph(subject.program, !subject.kernel.has_descriptor);
  const WaitReach reach(graph);
  for (const isa::InstructionIndex wait : reach.Waits()) {
    const std::optional<Cover> cover = reach.NearestCover(wait);
    if (cover && cover->instructions < kCloseDistance && cover->matrix_instructions == 0) {
      v1::Profile::CloseWait& close = *profile.add_close_waits();
      *close.mutable_wait() = subject.locate(wait);
      *close.mutable_cover() = ToProto(*cover, subject);
    }
    // Code that cannot be followed may need any wait.
    if (!graph.gaps.empty()) continue;
    if (const isa::Wait weakest = reach.Weakest(wait); weakest != subject.program[wait].wait) {
      v1::Profile::StrongWait& strong = *profile.add_strong_waits();
      *strong.mutable_wait() = subject.locate(wait);
      strong.set_enough(isa::WaitText(subject.program.target, weakest));
    }
  }
}

}  // namespace

v1::Profile MakeProfile(const Subject& subject, const v1::Resources& resources,
                        const v1::InspectOptions& options) {
  v1::Profile profile;
  if (const auto occupancy = FindOccupancy(subject, resources)) *profile.mutable_occupancy() = *occupancy;
  AddMix(subject.program, profile);
  AddWaits(subject, profile);
  for (const std::string& pattern : options.expect())
    *profile.add_expectations() = Evaluate(pattern, false, subject);
  for (const std::string& pattern : options.forbid())
    *profile.add_expectations() = Evaluate(pattern, true, subject);
  return profile;
}

}  // namespace wavegate::inspect

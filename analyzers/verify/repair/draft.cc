#include "analyzers/verify/repair/draft.h"

#include <algorithm>
#include <deque>

#include "analyzers/isa/parse.h"

namespace wavegate::repair {
namespace {

std::vector<bool> BlockStarts(const isa::Program& program, const cfg::Graph& graph) {
  std::vector<bool> starts(program.size());
  if (!starts.empty()) starts.front() = true;
  for (const cfg::Node& node : graph.nodes) starts[node.begin] = true;
  return starts;
}

bool SuffersFromWeakening(const Draft::Kernel& kernel, std::span<const isa::InstructionIndex> waits,
                          int counter) {
  isa::Program program = kernel.program;
  std::deque<isa::Instruction> weaker;
  for (const isa::InstructionIndex wait : waits) {
    if (program[wait].wait.count[counter] == isa::kNoWait) continue;
    isa::Wait counts = program[wait].wait;
    ++counts.count[counter];
    const std::string text = isa::WaitText(program.target, counts);
    program.instructions[wait] = &weaker.emplace_back(
        isa::ParseInstruction(text, program[wait].size, program.target, program.wave_size));
  }
  if (weaker.empty()) return false;
  const waits::StaticOptions& options = kernel.checks->options;
  const Analysis found = Analyse(cfg::BuildGraph(program, options.is_snippet), {.options = options});
  return found.gaps <= kernel.analysis.gaps && found.faults > kernel.analysis.faults;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Draft>> Draft::Make(const Job& job, std::map<std::string, EditedFile> edited,
                                                   object::ProgramBuilder& builder) {
  auto draft = std::make_unique<Draft>();
  draft->edited_ = std::move(edited);
  draft->builder_ = &builder;
  const auto current = [&](const std::string& key, object::InputFile file) {
    if (const auto found = draft->edited_.find(key); found != draft->edited_.end())
      file.bytes = found->second.text;
    return file;
  };
  std::vector<object::InputFile> siblings;
  for (const object::InputFile& sibling : job.siblings) siblings.push_back(current(sibling.name, sibling));
  const absl::StatusOr<object::Input> input =
      object::Input::Open(current("", job.file), siblings, job.open_options);
  if (!input.ok()) return input.status();
  const object::CodeObject& code_object = draft->code_object_ = input->code_objects().front();

  for (const auto& [index, checks] : job.kernels) {
    if (index >= code_object.kernels.size()) return absl::InvalidArgumentError("a kernel is gone");
    Kernel& kernel = *draft->kernels_.emplace_back(std::make_unique<Kernel>());
    kernel.program = builder.Build(code_object, code_object.kernels[index]);
    if (kernel.program.entries.empty()) return absl::InvalidArgumentError("a kernel has no code");
    kernel.checks = &checks;
    kernel.graph = cfg::BuildGraph(kernel.program, checks.options.is_snippet);
    kernel.analysis = Analyse(kernel.graph, checks);
    draft->faults_ += kernel.analysis.faults + kernel.analysis.lds_faults;
    kernel.starts_block = BlockStarts(kernel.program, kernel.graph);
  }
  return draft;
}

Provenance Draft::Trace(const Kernel& kernel, isa::InstructionIndex index) const {
  return TraceAddress(kernel.program.addresses[index]);
}

std::vector<isa::InstructionIndex> Draft::InsertedWaits(const Kernel& kernel) const {
  std::vector<isa::InstructionIndex> waits;
  for (isa::InstructionIndex i = 0; i < kernel.program.size() && !edited_.empty(); ++i) {
    if (kernel.program[i].wait.Any() && Trace(kernel, i).is_inserted) waits.push_back(i);
  }
  return waits;
}

Provenance Draft::TraceAddress(uint64_t address) const {
  Provenance provenance;
  for (object::SourceLine& line : code_object_.source_map->Find(address)) {
    if (line.line == 0) return {};
    if (const auto file = edited_.find(line.file); file != edited_.end()) {
      if (line.line > file->second.origins.size()) return {};
      const EditedFile::Origin origin = file->second.origins[line.line - 1];
      provenance.is_inserted |= origin.is_inserted;
      line.line = origin.line;
    }
    provenance.sites.push_back({std::move(line.file), line.line});
  }
  return provenance;
}

bool Draft::NeedsAllOf(const Site& site, const LineChange& change) const {
  if (change.replacement && change.inserted.Any()) return false;
  isa::Wait unproven = change.replacement.value_or(change.inserted);
  for (const auto& kernel : kernels_) {
    std::vector<isa::InstructionIndex> waits;
    for (isa::InstructionIndex i = 0; i < kernel->program.size(); ++i) {
      if (!kernel->program[i].wait.Any()) continue;
      const Provenance provenance = Trace(*kernel, i);
      if (!provenance.sites.empty() && provenance.sites.front() == site &&
          provenance.is_inserted != change.replacement.has_value())
        waits.push_back(i);
    }
    for (int counter = 0; counter < isa::kCounters; ++counter) {
      if (unproven.count[counter] != isa::kNoWait && SuffersFromWeakening(*kernel, waits, counter))
        unproven.count[counter] = isa::kNoWait;
    }
  }
  return !unproven.Any();
}

size_t Draft::Uses(const Site& site) const {
  if (uses_.empty()) {
    for (const object::Kernel& kernel : code_object_.kernels) {
      for (const uint64_t address : builder_->Build(code_object_, kernel).addresses) {
        const Provenance provenance = TraceAddress(address);
        if (!provenance.sites.empty() && !provenance.is_inserted) ++uses_[provenance.sites.front()];
      }
    }
  }
  return uses_[site];
}

}  // namespace wavegate::repair

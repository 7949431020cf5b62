#include "analyzers/repair/draft.h"

#include <algorithm>

namespace wavegate::repair {
namespace {

std::vector<bool> BlockStarts(const isa::Program& program, const cfg::Graph& graph) {
  std::vector<bool> starts(program.size());
  if (!starts.empty()) starts.front() = true;
  for (const cfg::Node& node : graph.nodes) starts[node.begin] = true;
  return starts;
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

  for (const size_t index : job.kernels) {
    if (index >= code_object.kernels.size()) return absl::InvalidArgumentError("a kernel is gone");
    Kernel& kernel = *draft->kernels_.emplace_back(std::make_unique<Kernel>());
    kernel.program = builder.Build(code_object, code_object.kernels[index]);
    waits::StaticOptions options = job.static_options;
    options.is_snippet = !code_object.kernels[index].has_descriptor;
    finding::Findings found = waits::RunStaticPass(kernel.program, options);
    std::erase_if(found.findings,
                  [](const finding::Finding& f) { return f.severity == finding::Severity::kInfo; });
    draft->faults_ += found.findings.size() + found.gaps.size();
    job.filter(index, kernel.program, found.findings);
    kernel.findings = std::move(found.findings);
    kernel.graph = cfg::BuildGraph(kernel.program, options.is_snippet);
    kernel.starts_block = BlockStarts(kernel.program, kernel.graph);
  }
  return draft;
}

Provenance Draft::Trace(const Kernel& kernel, isa::InstructionIndex index) const {
  return TraceAddress(kernel.program.addresses[index]);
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

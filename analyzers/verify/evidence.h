// Merges what the analyses found in one kernel, and writes it into the kernel's report.
//
//   Evidence evidence(code_object, graph, options, static_options, &lds);
//   evidence.AddStatic(waits::RunStaticPass(program, {}));
//   evidence.AddReplays(replayer.Replay(...));
//   evidence.WriteTo(report);
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "analyzers/input/object/code_object.h"
#include "analyzers/static/waits/static_pass.h"
#include "analyzers/verify/executions.h"
#include "analyzers/verify/finding/finding.h"
#include "analyzers/verify/lds_check.h"
#include "analyzers/verify/replay.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

class Evidence {
 public:
  // A report lists this many findings, and gives an excerpt for that many of them, the gravest first.
  static constexpr size_t kMostFindings = 10'000;
  static constexpr size_t kMostExcerpts = 200;
  static constexpr size_t kMostGaps = 50;

  // The arguments must outlive it. `lds` is null where LDS is not checked.
  Evidence(const object::CodeObject& code_object, const cfg::Graph& graph, const v1::CheckOptions& options,
           const waits::StaticOptions& static_options, const LdsCheck* lds)
      : code_object_(code_object),
        graph_(graph),
        program_(*graph.program),
        options_(options),
        static_options_(static_options),
        lds_(lds) {}

  void AddStatic(finding::Findings found);
  void AddReplays(KernelReplays replays);
  void AddGap(finding::Gap gap);

  void WriteTo(v1::KernelReport& report) const;

 private:
  struct Merged {
    finding::Finding finding;
    bool is_static = false;
    std::vector<size_t> rows;  // The replays that hit it.
    uint32_t dispatch = 0;
    // For an LDS race, every pair with its cause; in compiled code, with its source lines. Its own is first.
    std::vector<const finding::Finding*> pairs;
  };
  Merged* Merge(finding::Finding finding);
  void WriteLds(v1::KernelReport& report) const;
  std::vector<Merged> OnePerCause() const;
  void WriteFindings(v1::KernelReport& report) const;
  void WriteRows(const Merged& merged, v1::Finding& out, v1::KernelReport& report) const;
  void WriteShapes(std::span<const size_t> rows, v1::Finding& out) const;
  void WriteConfirmation(const Merged& merged, v1::Finding& out) const;
  void NoteUnlisted(size_t count, finding::Severity gravest, v1::KernelReport& report) const;
  void WriteGaps(v1::KernelReport& report) const;

  const object::CodeObject& code_object_;
  const cfg::Graph& graph_;
  const isa::Program& program_;
  const v1::CheckOptions& options_;
  const waits::StaticOptions static_options_;
  const LdsCheck* const lds_;
  std::map<finding::Key, Merged> findings_;
  std::set<std::tuple<std::optional<isa::InstructionIndex>, std::string, finding::Cause>> gaps_;
  std::vector<v1::Replay> rows_;
  Executions executions_;
  std::vector<std::string> notes_;
  bool are_launches_real_ = false;
};

}  // namespace wavegate::verify

// Says where a finding's load stands in its kernel, in terms that outlive renumbered registers and a consumer
// with another opcode. report.proto describes the fields, and common/diff/matching.h how they are compared.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "analyzers/static/cfg/graph.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::verify {

class Lineages {
 public:
  // `findings` are all that the kernel has, with each pair of an LDS race. They and the graph must outlive
  // it.
  Lineages(const cfg::Graph& graph, std::span<const finding::Finding* const> findings);

  v1::Lineage Of(const finding::Finding& finding);

 private:
  using Indices = std::vector<isa::InstructionIndex>;
  // The instructions with one mnemonic.
  struct Peers {
    Indices all;
    std::map<std::string, Indices> by_source;
  };
  struct Use {
    uint32_t number;
    isa::InstructionIndex user;
  };

  void NumberUses(std::vector<const finding::Finding*> of_one_load);
  std::string SourceOf(isa::InstructionIndex index) const;
  const Peers& PeersOf(const isa::Instruction& load);

  const isa::Program& program_;
  const std::string code_;
  // Empty unless there is an error.
  std::vector<uint64_t> origins_;
  std::map<const finding::Finding*, Use> uses_;
  std::map<std::string, Peers> peers_;
};

}  // namespace wavegate::verify

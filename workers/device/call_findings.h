// Findings whose fault lies with a call of the host, such as a copy, and with no kernel.
#pragma once

#include <set>
#include <string>

#include "analyzers/input/object/code_object.h"
#include "analyzers/verify/finding/finding.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::engine {

// They are reported as those of one more kernel.
class CallFindings {
 public:
  void Add(const finding::Finding& finding, const std::string& call, const object::SourceLine& at,
           const isa::Target& target);

 private:
  v1::KernelReport report_;
  std::set<std::string> fingerprints_;
};

}  // namespace wavegate::engine

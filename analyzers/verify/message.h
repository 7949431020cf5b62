// Puts a finding into words.
#pragma once

#include <string>

#include "analyzers/isa/program.h"
#include "analyzers/verify/finding/finding.h"

namespace wavegate::verify {

// The registers or bytes, such as "v[8:9]" or "LDS byte 512". Empty if the finding concerns none.
std::string ResourceName(const finding::Finding& finding);

// What goes wrong, followed by the analysis's explanation if it gave one.
std::string Message(const finding::Finding& finding, const isa::Program& program);
std::string Message(const finding::Finding& finding, const std::string& consumer,
                    const std::string& producer);

// A wait and any other instruction, as assembly with a line for each. Either may be empty.
std::string RemedyText(const isa::Target& target, const isa::Wait& wait, const std::string& instruction);

}  // namespace wavegate::verify

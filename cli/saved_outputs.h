// --save-outputs: each replay's outputs as .npy files.
#pragma once

#include "absl/status/status.h"
#include "cli/check_flags.h"
#include "wavegate/v1/report.pb.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class Option;
}  // namespace CLI

namespace wavegate::cli {

// `flags` must outlive the parsing.
CLI::Option* AddSaveOutputsFlag(CLI::App& parser, CheckFlags& flags);

// If the flag was given, moves the outputs from the report to FOLDER/KERNEL/REPLAY/BUFFER.npy.
absl::Status SaveOutputs(const CheckFlags& flags, v1::Report& report);

}  // namespace wavegate::cli

// Turns what the engines found into a report with verdicts.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/inspection.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// For each of a kernel's findings: why it is accepted although no suppression covers it, or nothing.
using Excuse = std::function<std::vector<std::string>(const v1::KernelReport&)>;

// Applies the options' suppressions and `fail_on`, then fills in every verdict, the causes and the summary. A
// report with a refused file, with no kernel, or in which every shape was skipped is never clean.
v1::Report Assemble(std::vector<v1::FileReport> files, const v1::CheckOptions& options,
                    std::string engine_version, const Excuse& excuse = nullptr);

// A sentence for each of the options' globs that matches no kernel of any of the reports.
std::vector<std::string> UnmatchedGlobs(const v1::CheckOptions& options,
                                        std::initializer_list<const v1::Report*> reports);

// Judges the expectations in a report whose kernels have profiles.
// The same for what `wavegate run` found. A run that checked no launch is inconclusive.
v1::Report AssembleRun(std::vector<v1::FileReport> files, v1::ProgramRun run, const v1::CheckOptions& options,
                       std::string engine_version);

v1::Inspection AssembleInspection(v1::Report report, const v1::CheckOptions& options);

// The exit statuses of every command.
inline constexpr int kExitClean = 0;
inline constexpr int kExitHazard = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitInconclusive = 3;

// Why the input was bad, a sentence per file: those that were refused or, if no file held a kernel to
// check, all of them. Empty if the input was good.
std::vector<std::string> InputErrors(const v1::Report& report);
std::vector<std::string> InputErrors(const v1::Comparison& comparison);
std::vector<std::string> InputErrors(const v1::Inspection& inspection);

// kExitBadInput if there are input errors, and otherwise the status of the verdict.
int ExitStatus(const v1::Report& report);
int ExitStatus(const v1::Comparison& comparison);
int ExitStatus(const v1::Inspection& inspection);

}  // namespace wavegate::report

// What a report for people says, and in which order. Text and Markdown differ only in their Page.
#pragma once

#include "common/report/page.h"
#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/inspection.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// Up to this many kernels or files, even the clean ones get a section.
inline constexpr int kFew = 12;
// Beyond that, this many of the kernels that need a look do.
inline constexpr size_t kKernelsShown = 50;
inline constexpr size_t kFindingsShown = 20;

// The verdict and the totals.
void WriteSummary(const v1::Report& report, Page& page);

// The files and their kernels. Unless `verbose`, a large run shows only the kernels that most need a look.
void WriteFiles(const v1::Report& report, bool verbose, Page& page);

// A kernel's table of replays, then its findings.
void WriteKernel(const v1::FileReport& file, const v1::KernelReport& kernel, bool verbose, Page& page);

// `state` may be empty, or qualify the severity, as "new" does.
void WriteFinding(const std::string& file, const v1::Finding& finding, const std::string& state, Page& page);

// The buffers of a replay, then each launch with its arguments.
void WritePlan(const v1::LaunchPlan& plan, Page& page);

// The same three for a comparison.
void WriteSummary(const v1::Comparison& comparison, Page& page);
void WriteFiles(const v1::Comparison& comparison, bool verbose, Page& page);
void WriteChange(const v1::KernelChange& change, bool verbose, Page& page);

std::vector<Row> DiffRows(const v1::CodeChange& code);

// And for an inspection.
void WriteSummary(const v1::Inspection& inspection, Page& page);
void WriteFiles(const v1::Inspection& inspection, bool verbose, Page& page);

// A file's hash, notes and refusal.
std::vector<Fact> FileFacts(const v1::FileReport& file);

Text VerdictText(v1::Verdict verdict);

}  // namespace wavegate::report

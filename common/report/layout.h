// What a report for people says, and in which order. Text and Markdown differ only in their Page.
#pragma once

#include "common/report/page.h"
#include "common/report/render.h"
#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/inspection.pb.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// Up to this many kernels or files, even the clean ones get a section.
inline constexpr int kFew = 12;
// Beyond that, up to this many of the kernels that need a look do.
inline constexpr size_t kKernelsShown = 50;
inline constexpr size_t kFindingsShown = 20;

// The verdict and the totals.
void WriteSummary(const v1::Report& report, Page& page);

// The causes, then the files and their kernels. Unless it is verbose, a large run only counts most kernels.
void WriteBody(const v1::Report& report, const Style& style, Page& page);

// What was checked of a kernel, and its table of replays. `name` may be folded.
void WriteKernel(const std::string& name, const v1::KernelReport& kernel, Page& page);

// The buffers of a replay, then each launch with its arguments.
void WritePlan(const v1::LaunchPlan& plan, Page& page);

// The same for a comparison.
void WriteSummary(const v1::Comparison& comparison, Page& page);
void WriteBody(const v1::Comparison& comparison, const Style& style, Page& page);
void WriteChange(const std::string& name, const v1::KernelChange& change, const Style& style, Page& page);

std::vector<Row> DiffRows(const v1::CodeChange& code);

// And for an inspection.
void WriteSummary(const v1::Inspection& inspection, Page& page);
void WriteFiles(const v1::Inspection& inspection, bool verbose, Page& page);

// A file's hash, notes and refusal.
std::vector<Fact> FileFacts(const v1::FileReport& file);

Text VerdictText(v1::Verdict verdict);

}  // namespace wavegate::report

// What a report for people says, and in which order. Text and Markdown differ only in their Page.
#pragma once

#include "report/page.h"
#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// The verdict and the totals.
void WriteSummary(const v1::Report& report, Page& page);

// The files and their kernels. Unless `verbose`, a large run shows only the kernels that most need a look.
void WriteFiles(const v1::Report& report, bool verbose, Page& page);

// A kernel's table of replays, then its findings.
void WriteKernel(const v1::FileReport& file, const v1::KernelReport& kernel, bool verbose, Page& page);

// The buffers of a replay, then each launch with its arguments.
void WritePlan(const v1::LaunchPlan& plan, Page& page);

Text VerdictText(v1::Verdict verdict);

}  // namespace wavegate::report

#include "cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "common/base/crypto.h"
#include "common/base/environment.h"
#include "common/base/utf8.h"
#include "common/report/assemble.h"
#include "common/report/wording.h"

namespace wavegate::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstDraw = 500ms;
constexpr auto kRedraw = 200ms;
constexpr std::string_view kEraseLine = "\r\033[K";

bool HasCause(const v1::Report& report, const std::string& id) {
  return std::ranges::count(report.causes(), id, &v1::Cause::id) != 0;
}

bool HasCause(const v1::Comparison& comparison, const std::string& id) {
  return std::ranges::any_of(comparison.kernels(), [&](const v1::KernelChange& change) {
    return std::ranges::any_of(change.findings(),
                               [&](const v1::FindingChange& entry) { return entry.finding().cause() == id; });
  });
}

bool HasCause(const v1::Inspection& inspection, const std::string& id) {
  return HasCause(inspection.report(), id);
}

int Print(const auto& result, const v1::Report& report, report::Style style) {
  if (!style.cause.empty() && report::InputErrors(result).empty() && !HasCause(result, style.cause)) {
    PrintError("no open finding has the cause '" + style.cause +
               "'; without --cause, the report lists those that there are");
    return report::kExitBadInput;
  }
  style.color = HasColor(STDOUT_FILENO);
  if (report.summary().kernels() > 0) report::Render(result, style, std::cout);
  if (!std::cout.flush()) {
    PrintError("cannot write the report to standard output");
    return report::kExitBadInput;
  }
  for (const std::string& error : report::InputErrors(result)) PrintError(error);
  return report::ExitStatus(result);
}

}  // namespace

bool IsTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

bool HasColor(int descriptor) { return IsTerminal(descriptor) && Environment("NO_COLOR").empty(); }

void PrintError(const std::string& message) {
  // Later lines are marked, so that text from a file cannot pass for a command to a CI runner.
  const char* lead = "wavegate: ";
  const std::vector<std::string> lines =
      absl::StrSplit(WithoutTokens(WithoutInvalidUtf8(message)), '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    std::cerr << lead << report::Printable(line) << '\n';
    lead = "  | ";
  }
}

int PrintReport(const v1::Report& report, report::Style style) {
  return Print(report, report, std::move(style));
}

int PrintReport(const v1::Comparison& comparison, report::Style style) {
  return Print(comparison, comparison.after(), std::move(style));
}

int PrintReport(const v1::Inspection& inspection, report::Style style) {
  return Print(inspection, inspection.report(), std::move(style));
}

ProgressLine::ProgressLine() {
  if (IsTerminal(STDERR_FILENO)) painter_ = std::jthread([this](const std::stop_token& stop) { Draw(stop); });
}

void ProgressLine::Update(const runner::Progress& progress) {
  const std::lock_guard lock(mutex_);
  progress_ = progress;
}

void ProgressLine::Draw(const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  bool drawn = false;
  while (!timer.wait_for(lock, stop, drawn ? kRedraw : kFirstDraw, [&] { return stop.stop_requested(); })) {
    std::string line = absl::StrFormat("%d/%d kernels", progress_.kernels_done, progress_.kernels);
    if (progress_.files > 1)
      absl::StrAppendFormat(&line, ", %d/%d files", progress_.files_done, progress_.files);
    std::cerr << absl::StrFormat("%s%s, %d s", kEraseLine, line,
                                 (std::chrono::steady_clock::now() - start) / 1s);
    drawn = true;
  }
  if (drawn) std::cerr << kEraseLine;
}

}  // namespace wavegate::cli

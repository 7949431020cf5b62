#include "cli/console.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "report/assemble.h"
#include "report/wording.h"
#include "workers/protocol/utf8.h"

namespace wavegate::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstDraw = 500ms;
constexpr auto kRedraw = 100ms;
constexpr std::string_view kEraseLine = "\r\033[K";

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool IsTerminal(int descriptor) { return isatty(descriptor) != 0 && Environment("TERM") != "dumb"; }

}  // namespace

void PrintError(const std::string& message) {
  // Later lines are marked, so that text from a file cannot pass for a command to a CI runner.
  const char* lead = "wavegate: ";
  const std::vector<std::string> lines =
      absl::StrSplit(protocol::WithoutInvalidUtf8(message), '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    std::cerr << lead << report::Printable(line) << '\n';
    lead = "  | ";
  }
}

int PrintReport(const v1::Report& report, report::Style style) {
  style.color = IsTerminal(STDOUT_FILENO) && Environment("NO_COLOR").empty();
  if (report.summary().kernels() > 0) report::Render(report, style, std::cout);
  if (!std::cout.flush()) {
    PrintError("cannot write the report to standard output");
    return report::kExitBadInput;
  }
  for (const std::string& error : report::InputErrors(report)) PrintError(error);
  return report::ExitStatus(report);
}

ProgressLine::ProgressLine()
    : on_terminal_(IsTerminal(STDERR_FILENO)),
      start_(std::chrono::steady_clock::now()),
      next_draw_(start_ + kFirstDraw) {}

ProgressLine::~ProgressLine() {
  if (drawn_) std::cerr << kEraseLine;
}

void ProgressLine::Update(const runner::Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + kRedraw;
  drawn_ = true;
  std::string line = absl::StrFormat("%d/%d kernels", progress.kernels_done, progress.kernels);
  if (progress.files > 1) absl::StrAppendFormat(&line, ", %d/%d files", progress.files_done, progress.files);
  std::cerr << absl::StrFormat("%s%s, %d s", kEraseLine, line, (now - start_) / 1s);
}

}  // namespace wavegate::cli

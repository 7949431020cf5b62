// What the commands print: the report on standard output, and errors and progress on standard error.
#pragma once

#include <chrono>
#include <string>

#include "report/render.h"
#include "workers/runner/runner.h"

namespace wavegate::cli {

void PrintError(const std::string& message);

// Prints the report, unless it has no kernel, and its input errors. Returns the exit status.
int PrintReport(const v1::Report& report, report::Style style);

// One line that is redrawn during a long run and erased at the end. Silent unless on a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void Update(const runner::Progress& progress);

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace wavegate::cli

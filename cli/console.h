// What the commands print: the report on standard output, and errors and progress on standard error.
#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "common/report/render.h"
#include "workers/runner/runner.h"

namespace wavegate::cli {

bool IsTerminal(int descriptor);
bool HasColor(int descriptor);

void PrintError(const std::string& message);

// Prints the report, unless it has no kernel, and its input errors. Returns the exit status.
int PrintReport(const v1::Report& report, report::Style style);
int PrintReport(const v1::Comparison& comparison, report::Style style);
int PrintReport(const v1::Inspection& inspection, report::Style style);

// One line that is redrawn during a long run and erased at the end. Silent unless on a terminal.
class ProgressLine {
 public:
  ProgressLine();

  void Update(const runner::Progress& progress);

 private:
  void Draw(const std::stop_token& stop);

  std::mutex mutex_;
  runner::Progress progress_;
  // Keeps the clock running while one kernel takes long.
  std::jthread painter_;
};

}  // namespace wavegate::cli

// The disassembly of a report's kernels, one at a time: that of a whole library would not fit in memory.
#pragma once

#include <memory>
#include <span>

#include "common/diff/pairing.h"
#include "workers/runner/engine.h"

namespace wavegate::cli {

class ListingSource {
 public:
  // `report` has one file for each input, and was made with `options`. All three must outlive it.
  ListingSource(const v1::Report& report, std::span<const runner::Input> inputs,
                const v1::CheckOptions& options);

  // The listing that the report carries, or else one from an engine. Null if the kernel cannot be read.
  // It lasts until the next call.
  const v1::Listing* Find(const diff::KernelVersion& version);

 private:
  const v1::Report& report_;
  std::span<const runner::Input> inputs_;
  const v1::CheckOptions& options_;
  const v1::FileReport* open_file_ = nullptr;
  std::unique_ptr<runner::Engine> engine_;
  v1::Listing last_;
};

}  // namespace wavegate::cli

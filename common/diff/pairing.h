// Tells which kernel of one check became which of the next.
#pragma once

#include <string>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::diff {

// Points into a report. Both are null where the kernel has no such version.
struct KernelVersion {
  const v1::FileReport* file = nullptr;
  const v1::KernelReport* kernel = nullptr;
};

struct KernelPair {
  KernelVersion before;
  KernelVersion after;

  // Whether both exist and their code's hashes differ, so that comparing them takes their listings.
  bool CodeDiffers() const;
};

// The folders that the two reports' file names start with, if directories were compared.
struct Roots {
  std::string before;
  std::string after;
};

// Pairs by name, then by code, then by findings in common, and last the two that remain in a pair of files.
// Every kernel is in one pair: those of `after` in its order, then those that were removed.
std::vector<KernelPair> PairKernels(const v1::Report& before, const v1::Report& after,
                                    const Roots& roots = {});

}  // namespace wavegate::diff

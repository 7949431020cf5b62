// Tells which kernel of one check became which of the next.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::diff {

// Points into a report. All are null where the kernel has no such version.
struct KernelVersion {
  const v1::KernelReport& KernelOrEmpty() const {
    return kernel == nullptr ? v1::KernelReport::default_instance() : *kernel;
  }

  const v1::FileReport* file = nullptr;
  const v1::KernelReport* kernel = nullptr;
  // What the file was checked with. Null stands for the options of the comparison.
  const v1::CheckOptions* options = nullptr;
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

// Gives the options of a report's file by its index, where the two checks may have had different ones.
using OptionsOfFile = std::function<const v1::CheckOptions&(int)>;
struct SideOptions {
  OptionsOfFile before;
  OptionsOfFile after;
};

// Pairs by name, then by code, then by the tokens of their names that both sides know, then by findings in
// common, and last the two that remain in a pair of files. Only the same code pairs kernels whose names have
// different tiles.
// Every kernel is in one pair: those of `after` in its order, then those that were removed.
std::vector<KernelPair> PairKernels(const v1::Report& before, const v1::Report& after,
                                    const Roots& roots = {}, const SideOptions& options = {});

}  // namespace wavegate::diff

// Compares two checks by their reports. `options` are the later one's, and also the earlier one's unless
// SideOptions say otherwise.
//
//   const v1::Comparison comparison = diff::Compare(before, after, options);
//
// Instructions are compared where both kernels carry a listing (CheckOptions.include_listing). The listings
// of a whole library do not fit in memory, so the steps are public too:
//
//   for (const diff::KernelPair& pair : diff::PairKernels(before, after)) {
//     changes.push_back(diff::CompareKernels(pair, pair.CodeDiffers() ? Fetch(pair) : diff::Listings{},
//     options));
//   }
//   const v1::Comparison comparison = diff::Summarize(before, after, std::move(changes));
#pragma once

#include <vector>

#include "common/diff/pairing.h"
#include "wavegate/v1/comparison.pb.h"

namespace wavegate::diff {

// Either may be null.
struct Listings {
  const v1::Listing* before = nullptr;
  const v1::Listing* after = nullptr;
  // Of the instruction diff, which is cut there.
  int most_lines = 2000;
};

v1::Comparison Compare(const v1::Report& before, const v1::Report& after, const v1::CheckOptions& options,
                       const Roots& roots = {}, const SideOptions& sides = {});

v1::KernelChange CompareKernels(const KernelPair& pair, Listings listings, const v1::CheckOptions& options);

v1::Comparison Summarize(const v1::Report& before, const v1::Report& after,
                         std::vector<v1::KernelChange> changes);

// Whether the change is to waits and nops alone, mends something and breaks nothing.
bool IsImprovement(const v1::Comparison& comparison);

}  // namespace wavegate::diff

#pragma once

#include "common/diff/alignment.h"
#include "common/diff/pairing.h"
#include "wavegate/v1/comparison.pb.h"

namespace wavegate::diff {

// The two versions' code, lined up.
struct AlignedCode {
  const v1::Listing& before;
  const v1::Listing& after;
  Alignment alignment;
};

// Matches findings as matching.h does. With `code`, which may be null, two findings on the same instructions
// match in any case. If more than waits has changed, those that are left match if they read alike.
void CompareFindings(const KernelPair& pair, const v1::CheckOptions& options, const AlignedCode* code,
                     v1::KernelChange& change);

}  // namespace wavegate::diff

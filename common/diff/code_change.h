#pragma once

#include "common/diff/alignment.h"
#include "wavegate/v1/comparison.pb.h"

namespace wavegate::diff {

// The counts, changed waits and first `most_lines` lines of an alignment of the two listings.
v1::CodeChange DescribeCodeChange(const v1::Listing& before, const v1::Listing& after,
                                  const Alignment& alignment, int most_lines);

}  // namespace wavegate::diff

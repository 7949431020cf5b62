// Tells which instruction of one version of a kernel became which of the next.
//
// The instructions that compute are lined up first, and the waits, nops and barriers between them after.
// So a wait that passes three others has moved, and they have not. A branch stays the same only if it
// still leads to the same instruction.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wavegate/v1/code.pb.h"

namespace wavegate::diff {

struct Fate {
  enum Kind : uint8_t {
    kAlone,     // Removed or added.
    kKept,      // The same text in the same order.
    kMoved,     // The same text elsewhere. A wait may have another count too.
    kModified,  // The same mnemonic in the same place.
  };
  Kind kind = kAlone;
  uint32_t partner = 0;
};

// By instruction.
struct Alignment {
  std::vector<Fate> before;
  std::vector<Fate> after;
};

// Whether the listing's indices are within its bounds, as Align needs.
bool IsSound(const v1::Listing& listing);

Alignment Align(const v1::Listing& before, const v1::Listing& after);

inline const v1::Listing::Form& FormAt(const v1::Listing& listing, uint32_t index) {
  return listing.forms(static_cast<int>(listing.form_of(static_cast<int>(index))));
}

// As in a Location.
std::string AddressAt(const v1::Listing& listing, uint32_t index);

}  // namespace wavegate::diff

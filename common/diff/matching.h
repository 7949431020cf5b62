// Tells which finding of one version of a kernel is which of the next. diff, the history and triage all ask
// here.
//
//   Matcher matcher(earlier_claims, later_claims);
//   matcher.Match();
//   if (matcher.PartnerOfLater(0)) ...
//
// Findings match by fingerprint, or else by their load. The findings along one path from one load are one
// *use* of it, and stand or fall together. So are the LDS races of one access with one class of others. If
// more than waits has changed, the uses that are left match if their loads have the same place: among the
// loads with that source of address, or else among those with that mnemonic. A place counts only if there are
// as many such loads as before; if not, the source is enough. Where the loads are all different but a mistake
// is repeated on both sides, as in a kernel that was generated anew, the mnemonic and the consumer's class
// are. Each use matches one other, so one more than before is always new.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::diff {

// A finding, or one pair of an LDS race that has several. It points into the finding.
struct Claim {
  const v1::Finding* finding;
  const std::string* fingerprint;
  const v1::Lineage* lineage;
  const v1::Location* producer;
  const v1::Location* consumer;
};

// Appends the finding's.
void AddClaims(const v1::Finding& finding, std::vector<Claim>& claims);

class Matcher {
 public:
  using Key = std::function<std::string(const Claim&)>;

  // Both must outlive it.
  Matcher(const std::vector<Claim>& earlier, const std::vector<Claim>& later);

  // Pairs those that are left and have the same key, one with one. An empty key matches nothing.
  void MatchBy(const Key& earlier_key, const Key& later_key);
  void Match();

  // Indices into the other side's claims. Several claims of one use may have the same partner.
  std::optional<size_t> PartnerOfEarlier(size_t index) const { return earlier_.partners[index]; }
  std::optional<size_t> PartnerOfLater(size_t index) const { return later_.partners[index]; }

 private:
  using Use = std::vector<size_t>;
  struct Side {
    explicit Side(const std::vector<Claim>& all);
    void SpreadOverUses(const Side& other);
    bool IsOpen(const Use& use) const;

    const std::vector<Claim>& claims;
    std::vector<std::optional<size_t>> partners;
    std::vector<Use> uses;
  };
  using Allows = bool (*)(const v1::Lineage&, const v1::Lineage&);

  // Passes over a key that either side has fewer than `least` times.
  void MatchUsesBy(const Key& key, Allows allows, size_t least = 1);

  Side earlier_;
  Side later_;
};

}  // namespace wavegate::diff

#include "common/diff/matching.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"

namespace wavegate::diff {
namespace {

using absl::StrCat;

constexpr size_t kLeastRepeats = 4;

// What two uses must have in common in any case. A missing wait is the same one whether the first
// instruction to come too early reads or writes.
std::string Basis(const Claim& claim) {
  const v1::Finding& finding = *claim.finding;
  return StrCat(finding.kind() == "write-before-wait" ? "read-before-wait" : finding.kind(), "\n",
                finding.severity(), "\n", finding.severity() == v1::ERROR ? "" : finding.rule(), "\n",
                claim.lineage->operation(), "\n", finding.kind() == "lds-race" ? claim.lineage->user() : "",
                "\n");
}

bool Always(const v1::Lineage& /*earlier*/, const v1::Lineage& /*later*/) { return true; }

}  // namespace

void AddClaims(const v1::Finding& finding, std::vector<Claim>& claims) {
  if (finding.pairs().empty())
    claims.push_back(
        {&finding, &finding.fingerprint(), &finding.lineage(), &finding.producer(), &finding.consumer()});
  for (const v1::Finding::Pair& pair : finding.pairs())
    claims.push_back({&finding, &pair.fingerprint(), &pair.lineage(), &pair.producer(), &pair.consumer()});
}

Matcher::Side::Side(const std::vector<Claim>& all) : claims(all), partners(all.size()) {
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < all.size(); ++i) {
    const v1::Lineage& lineage = *all[i].lineage;
    if (lineage.code().empty()) continue;
    const auto [place, is_new] = places.try_emplace(
        StrCat(Basis(all[i]), lineage.code(), " ", lineage.index(), " ", lineage.use()), uses.size());
    (is_new ? uses.emplace_back() : uses[place->second]).push_back(i);
  }
}

void Matcher::Side::SpreadOverUses(const Side& other) {
  for (const Use& use : uses) {
    const auto matched = std::ranges::find_if(use, [&](size_t i) { return partners[i].has_value(); });
    if (matched == use.end()) continue;
    // The pairs of an LDS race need waits and barriers of their own. If only those have changed, each pair
    // tells.
    const Claim& claim = claims[*matched];
    if (claim.finding->kind() == "lds-race" &&
        claim.lineage->code() == other.claims[partners[*matched].value_or(0)].lineage->code())
      continue;
    for (const size_t i : use) {
      if (!partners[i]) partners[i] = partners[*matched];
    }
  }
}

bool Matcher::Side::IsOpen(const Use& use) const {
  return std::ranges::none_of(use, [&](size_t i) { return partners[i].has_value(); });
}

Matcher::Matcher(const std::vector<Claim>& earlier, const std::vector<Claim>& later)
    : earlier_(earlier), later_(later) {}

void Matcher::MatchBy(const Key& earlier_key, const Key& later_key) {
  std::multimap<std::string, size_t> open;
  for (size_t i = 0; i < earlier_.claims.size(); ++i) {
    if (!earlier_.partners[i]) open.emplace(earlier_key(earlier_.claims[i]), i);
  }
  open.erase("");
  for (size_t j = 0; j < later_.claims.size() && !open.empty(); ++j) {
    if (later_.partners[j]) continue;
    const auto [found, end] = open.equal_range(later_key(later_.claims[j]));
    if (found == end) continue;
    later_.partners[j] = found->second;
    earlier_.partners[found->second] = j;
    open.erase(found);
  }
}

void Matcher::MatchUsesBy(const Key& key, Allows allows, size_t least) {
  std::multimap<std::string, const Use*> open;
  for (const Use& use : earlier_.uses) {
    if (earlier_.IsOpen(use)) open.emplace(key(earlier_.claims[use[0]]), &use);
  }
  open.erase("");
  std::map<std::string, size_t> counts;
  for (const Use& use : later_.uses) {
    if (later_.IsOpen(use)) ++counts[key(later_.claims[use[0]])];
  }
  for (const auto& [name, count] : counts) {
    if (std::min(count, open.count(name)) < least) open.erase(name);
  }
  for (const Use& use : later_.uses) {
    if (!later_.IsOpen(use)) continue;
    const auto [found, end] = open.equal_range(key(later_.claims[use[0]]));
    if (found == end) continue;
    const Use& other = *found->second;
    const v1::Lineage& before = *earlier_.claims[other[0]].lineage;
    const v1::Lineage& after = *later_.claims[use[0]].lineage;
    // If only waits have changed, a finding on another load is another finding.
    if (before.code() == after.code() || !allows(before, after)) continue;
    for (size_t k = 0; k < use.size(); ++k) later_.partners[use[k]] = other[std::min(k, other.size() - 1)];
    for (size_t k = 0; k < other.size(); ++k) earlier_.partners[other[k]] = use[std::min(k, use.size() - 1)];
    open.erase(found);
  }
}

void Matcher::Match() {
  const auto fingerprint = [](const Claim& claim) { return *claim.fingerprint; };
  MatchBy(fingerprint, fingerprint);
  // A wait or a barrier can turn a race round, so that the other access is its producer.
  const auto access = [](const Claim& claim) {
    const v1::Lineage& lineage = *claim.lineage;
    return claim.finding->kind() != "lds-race" || lineage.code().empty()
               ? ""
               : StrCat(Basis(claim), lineage.code(), " ", lineage.index());
  };
  MatchBy(access, access);
  earlier_.SpreadOverUses(later_);
  later_.SpreadOverUses(earlier_);

  MatchUsesBy(
      [](const Claim& claim) {
        const v1::Lineage& load = *claim.lineage;
        return load.source().empty()
                   ? ""
                   : StrCat(Basis(claim), load.source(), " ", load.source_index(), " ", load.source_count());
      },
      Always);
  MatchUsesBy(
      [](const Claim& claim) {
        return StrCat(Basis(claim), claim.lineage->index(), " ", claim.lineage->count());
      },
      Always);
  // A warning has no source, so here its rule and its two instructions decide.
  MatchUsesBy(
      [](const Claim& claim) {
        return StrCat(Basis(claim), claim.lineage->source(), " ", claim.lineage->user());
      },
      [](const v1::Lineage& before, const v1::Lineage& after) {
        return before.source().empty() ? before.count() != after.count()
                                       : before.source_count() != after.source_count();
      });
  MatchUsesBy(
      [](const Claim& claim) { return Basis(claim) + claim.lineage->user(); },
      [](const v1::Lineage& before, const v1::Lineage& after) { return before.count() != after.count(); },
      kLeastRepeats);
}

}  // namespace wavegate::diff

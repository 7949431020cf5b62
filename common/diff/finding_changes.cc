#include "common/diff/finding_changes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/diff/matching.h"
#include "common/diff/recheck.h"

namespace wavegate::diff {
namespace {

using Addresses = absl::flat_hash_map<std::string, std::string>;

// For each instruction of the later code that the earlier has too, its address there.
Addresses EarlierAddresses(const AlignedCode& code) {
  Addresses addresses = {{"", ""}};
  for (uint32_t j = 0; j < code.alignment.after.size(); ++j) {
    const Fate fate = code.alignment.after[j];
    if (fate.kind == Fate::kKept) addresses[AddressAt(code.after, j)] = AddressAt(code.before, fate.partner);
  }
  return addresses;
}

// Those of one finding are adjacent.
std::vector<Claim> ClaimsOf(const v1::KernelReport& kernel) {
  std::vector<Claim> claims;
  for (const v1::Finding& finding : kernel.findings()) AddClaims(finding, claims);
  return claims;
}

// The finding, with only some of its pairs. It keeps its fingerprint, by which the report and triage know it.
v1::Finding PartOf(const std::vector<const Claim*>& items) {
  v1::Finding part = *items[0]->finding;
  if (std::ssize(items) >= part.pairs_size()) return part;
  if (*items[0]->fingerprint != part.fingerprint()) {
    *part.mutable_producer() = *items[0]->producer;
    *part.mutable_consumer() = *items[0]->consumer;
    part.set_message("These two LDS accesses race, for the same reason as " +
                     part.pairs(0).producer().text() + " and " + part.pairs(0).consumer().text() + ".");
    part.clear_excerpt();
    part.clear_counter();
    part.clear_occurrence();
    part.clear_resource();
  }
  part.clear_pairs();
  for (const Claim* item : items) {
    v1::Finding::Pair& pair = *part.add_pairs();
    pair.set_fingerprint(*item->fingerprint);
    *pair.mutable_producer() = *item->producer;
    *pair.mutable_consumer() = *item->consumer;
    *pair.mutable_lineage() = *item->lineage;
  }
  return part;
}

// Adds each finding once for every state that `state_of` gives some item of it.
template <typename StateOf>
void AddChanges(const std::vector<Claim>& items, const StateOf& state_of, v1::KernelChange& change) {
  for (auto item = items.begin(); item != items.end();) {
    std::map<v1::FindingChange::State, std::vector<const Claim*>> by_state;
    for (const v1::Finding* finding = item->finding; item != items.end() && item->finding == finding;
         ++item) {
      if (const std::optional<v1::FindingChange::State> state = state_of(item - items.begin()))
        by_state[*state].push_back(&*item);
    }
    for (const auto& [state, alike] : by_state) {
      v1::FindingChange& out = *change.add_findings();
      out.set_state(state);
      *out.mutable_finding() = PartOf(alike);
    }
  }
}

// Whether each of the earlier version's findings would be in the later one's report, if it were still there.
class Recheck {
 public:
  Recheck(const KernelPair& pair, const v1::CheckOptions& options) {
    const v1::CheckOptions& earlier = pair.before.options == nullptr ? options : *pair.before.options;
    const v1::CheckOptions& later = pair.after.options == nullptr ? options : *pair.after.options;
    if (pair.after.kernel != nullptr) {
      before_.emplace(*pair.before.kernel, Conditions(earlier));
      after_.emplace(*pair.after.kernel, Conditions(later));
      return;
    }
    const bool selects_alike = std::ranges::equal(earlier.kernels(), later.kernels()) &&
                               std::ranges::equal(earlier.solutions(), later.solutions()) &&
                               earlier.arch() == later.arch();
    is_deleted_ =
        Conditions(earlier).build == Conditions(later).build &&
        (selects_alike || WouldSelect(later, pair.before.kernel->name(), pair.before.kernel->arch()));
  }

  bool Covers(const v1::Finding& finding) const {
    return after_ ? after_->WouldFind(finding, before_->ChecksThatFound(finding)) : is_deleted_;
  }

 private:
  std::optional<Run> before_, after_;
  // The kernel is gone, and not just left out by the later options.
  bool is_deleted_ = false;
};

}  // namespace

void CompareFindings(const KernelPair& pair, const v1::CheckOptions& options, const AlignedCode* code,
                     v1::KernelChange& change) {
  const v1::KernelReport& before = pair.before.KernelOrEmpty();
  const v1::KernelReport& after = pair.after.KernelOrEmpty();
  const std::vector<Claim> old_claims = ClaimsOf(before);
  const std::vector<Claim> new_claims = ClaimsOf(after);
  Matcher matcher(old_claims, new_claims);
  if (code != nullptr && !before.findings().empty() && !after.findings().empty()) {
    const Addresses addresses = EarlierAddresses(*code);
    const auto earlier = [&](const v1::Location* at) {
      return addresses.contains(at->address()) ? addresses.at(at->address()) : "new";
    };
    matcher.MatchBy(
        [](const Claim& item) {
          return item.finding->kind() + " " + item.producer->address() + " " + item.consumer->address();
        },
        [&](const Claim& item) {
          return item.finding->kind() + " " + earlier(item.producer) + " " + earlier(item.consumer);
        });
  }
  matcher.Match();
  const auto texts = [](const Claim& item) {
    return item.finding->kind() + "\n" + item.producer->text() + "\n" + item.consumer->text();
  };
  const auto code_of = [](const std::vector<Claim>& claims) {
    return claims.empty() ? "" : claims[0].lineage->code();
  };
  if (code_of(old_claims).empty() || code_of(old_claims) != code_of(new_claims))
    matcher.MatchBy(texts, texts);

  const auto later_state = [&](size_t index) {
    const std::optional<size_t> partner = matcher.PartnerOfLater(index);
    const bool is_new =
        !partner || new_claims[index].finding->severity() > old_claims[*partner].finding->severity();
    return is_new ? v1::FindingChange::NEW : v1::FindingChange::UNCHANGED;
  };
  AddChanges(new_claims, later_state, change);
  std::optional<Recheck> recheck;
  const auto earlier_state = [&](size_t index) -> std::optional<v1::FindingChange::State> {
    if (matcher.PartnerOfEarlier(index)) return std::nullopt;
    if (!recheck) recheck.emplace(pair, options);
    return recheck->Covers(*old_claims[index].finding) ? v1::FindingChange::FIXED
                                                       : v1::FindingChange::NOT_RECHECKED;
  };
  AddChanges(old_claims, earlier_state, change);
}

}  // namespace wavegate::diff

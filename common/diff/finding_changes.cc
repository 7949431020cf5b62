#include "common/diff/finding_changes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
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

// What is matched: a finding, or one pair of an LDS race that has several.
struct Item {
  const v1::Finding* finding;
  const v1::Location* producer;
  const v1::Location* consumer;
  const std::string* fingerprint;
  // The other version's.
  const Item* partner = nullptr;
};

// Those of one finding are adjacent.
std::vector<Item> ItemsOf(const v1::KernelReport& kernel) {
  std::vector<Item> items;
  for (const v1::Finding& finding : kernel.findings()) {
    if (finding.pairs().empty())
      items.push_back({&finding, &finding.producer(), &finding.consumer(), &finding.fingerprint()});
    for (const v1::Finding::Pair& pair : finding.pairs())
      items.push_back({&finding, &pair.producer(), &pair.consumer(), &pair.fingerprint()});
  }
  return items;
}

struct Matcher {
  template <typename EarlierKey, typename LaterKey>
  void MatchBy(const EarlierKey& earlier_key, const LaterKey& later_key) {
    std::multimap<std::string, Item*> open;
    for (Item& item : before) {
      if (item.partner == nullptr) open.emplace(earlier_key(item), &item);
    }
    for (Item& item : after) {
      if (item.partner != nullptr) continue;
      const auto [found, end] = open.equal_range(later_key(item));
      if (found == end) continue;
      item.partner = found->second;
      found->second->partner = &item;
      open.erase(found);
    }
  }

  std::vector<Item> before;
  std::vector<Item> after;
};

// The finding, with only some of its pairs. It keeps its fingerprint, by which the report and triage know it.
v1::Finding PartOf(const std::vector<const Item*>& items) {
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
  for (const Item* item : items) {
    v1::Finding::Pair& pair = *part.add_pairs();
    pair.set_fingerprint(*item->fingerprint);
    *pair.mutable_producer() = *item->producer;
    *pair.mutable_consumer() = *item->consumer;
  }
  return part;
}

// Adds each finding once for every state that `state_of` gives some item of it.
template <typename StateOf>
void AddChanges(const std::vector<Item>& items, const StateOf& state_of, v1::KernelChange& change) {
  for (auto item = items.begin(); item != items.end();) {
    std::map<v1::FindingChange::State, std::vector<const Item*>> by_state;
    for (const v1::Finding* finding = item->finding; item != items.end() && item->finding == finding;
         ++item) {
      if (const std::optional<v1::FindingChange::State> state = state_of(*item))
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
  Matcher matcher{ItemsOf(before), ItemsOf(after)};
  if (code != nullptr && !before.findings().empty() && !after.findings().empty()) {
    const Addresses addresses = EarlierAddresses(*code);
    const auto earlier = [&](const v1::Location* at) {
      return addresses.contains(at->address()) ? addresses.at(at->address()) : "new";
    };
    matcher.MatchBy(
        [](const Item& item) {
          return item.finding->kind() + " " + item.producer->address() + " " + item.consumer->address();
        },
        [&](const Item& item) {
          return item.finding->kind() + " " + earlier(item.producer) + " " + earlier(item.consumer);
        });
  }
  const auto fingerprint = [](const Item& item) { return *item.fingerprint; };
  matcher.MatchBy(fingerprint, fingerprint);
  const auto texts = [](const Item& item) {
    return item.finding->kind() + "\n" + item.producer->text() + "\n" + item.consumer->text();
  };
  matcher.MatchBy(texts, texts);

  const auto later_state = [](const Item& item) {
    const bool is_new =
        item.partner == nullptr || item.finding->severity() > item.partner->finding->severity();
    return is_new ? v1::FindingChange::NEW : v1::FindingChange::UNCHANGED;
  };
  AddChanges(matcher.after, later_state, change);
  if (std::ranges::count(matcher.before, nullptr, &Item::partner) == 0) return;
  const Recheck recheck(pair, options);
  const auto earlier_state = [&](const Item& item) -> std::optional<v1::FindingChange::State> {
    if (item.partner != nullptr) return std::nullopt;
    return recheck.Covers(*item.finding) ? v1::FindingChange::FIXED : v1::FindingChange::NOT_RECHECKED;
  };
  AddChanges(matcher.before, earlier_state, change);
}

}  // namespace wavegate::diff

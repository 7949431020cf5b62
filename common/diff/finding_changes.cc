#include "common/diff/finding_changes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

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

struct Matcher {
  template <typename EarlierKey, typename LaterKey>
  void MatchBy(const EarlierKey& earlier_key, const LaterKey& later_key) {
    std::multimap<std::string, int> open;
    for (int i = 0; i < before.findings_size(); ++i) {
      if (!taken[i]) open.emplace(earlier_key(before.findings(i)), i);
    }
    for (int j = 0; j < after.findings_size(); ++j) {
      if (earlier_of[j] >= 0) continue;
      const auto [found, end] = open.equal_range(later_key(after.findings(j)));
      if (found == end) continue;
      earlier_of[j] = found->second;
      taken[found->second] = true;
      open.erase(found);
    }
  }

  const v1::KernelReport& before;
  const v1::KernelReport& after;
  // By later finding: the index of the earlier one that it is, or -1.
  std::vector<int> earlier_of = std::vector<int>(after.findings_size(), -1);
  std::vector<bool> taken = std::vector<bool>(before.findings_size());
};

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
  Matcher matcher{before, after};
  if (code != nullptr && !before.findings().empty() && !after.findings().empty()) {
    const Addresses addresses = EarlierAddresses(*code);
    const auto earlier = [&](const v1::Location& at) {
      return addresses.contains(at.address()) ? addresses.at(at.address()) : "new";
    };
    matcher.MatchBy(
        [](const v1::Finding& f) {
          return f.kind() + " " + f.producer().address() + " " + f.consumer().address();
        },
        [&](const v1::Finding& f) {
          return f.kind() + " " + earlier(f.producer()) + " " + earlier(f.consumer());
        });
  }
  const auto fingerprint = [](const v1::Finding& finding) { return finding.fingerprint(); };
  matcher.MatchBy(fingerprint, fingerprint);
  const auto texts = [](const v1::Finding& f) {
    return f.kind() + "\n" + f.producer().text() + "\n" + f.consumer().text();
  };
  matcher.MatchBy(texts, texts);

  const auto add = [&](v1::FindingChange::State state, const v1::Finding& finding) {
    v1::FindingChange& out = *change.add_findings();
    out.set_state(state);
    *out.mutable_finding() = finding;
  };
  for (int j = 0; j < after.findings_size(); ++j) {
    const int i = matcher.earlier_of[j];
    const bool is_new = i < 0 || after.findings(j).severity() > before.findings(i).severity();
    add(is_new ? v1::FindingChange::NEW : v1::FindingChange::UNCHANGED, after.findings(j));
  }
  if (std::ranges::count(matcher.taken, false) == 0) return;
  const Recheck recheck(pair, options);
  for (int i = 0; i < before.findings_size(); ++i) {
    if (matcher.taken[i]) continue;
    const bool is_fixed = recheck.Covers(before.findings(i));
    add(is_fixed ? v1::FindingChange::FIXED : v1::FindingChange::NOT_RECHECKED, before.findings(i));
  }
}

}  // namespace wavegate::diff

#include "common/diff/alignment.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "common/diff/subsequence.h"

namespace wavegate::diff {
namespace {

using Form = v1::Listing::Form;
using Names = absl::flat_hash_map<std::string, uint32_t>;

// A wait that changed both its place and its count is recognised within this many kept instructions.
constexpr uint32_t kFarthestChangedWait = 256;

// One version, with its texts as numbers that both versions share.
struct Version {
  Version(const v1::Listing& code, Names& names) : listing(code), fates(code.form_of_size()) {
    const auto number = [&](const std::string& name) {
      return names.try_emplace(name, names.size()).first->second;
    };
    std::vector<std::pair<uint32_t, uint32_t>> forms;
    for (const Form& form : listing.forms()) {
      const uint32_t text = number(form.stable_text().empty() ? form.text() : form.stable_text());
      forms.emplace_back(text, number(form.text().substr(0, form.text().find(' '))));
    }
    for (const uint32_t form : listing.form_of()) {
      texts.push_back(forms[form].first);
      mnemonics.push_back(forms[form].second);
    }
  }

  uint32_t size() const { return texts.size(); }
  bool Computes(uint32_t i) const { return FormAt(listing, i).kind() == Form::KIND_UNSPECIFIED; }
  bool IsWait(uint32_t i) const { return FormAt(listing, i).kind() == Form::WAIT; }

  // By instruction: how many kept ones come before it. Equal ranks are the same place in both versions.
  std::vector<uint32_t> Ranks() const {
    std::vector<uint32_t> ranks = {0};
    for (const Fate& fate : fates) ranks.push_back(ranks.back() + (fate.kind == Fate::kKept ? 1 : 0));
    return ranks;
  }

  const v1::Listing& listing;
  std::vector<uint32_t> texts;
  std::vector<uint32_t> mnemonics;
  std::vector<Fate> fates;
};

class Aligner {
 public:
  Aligner(const v1::Listing& before, const v1::Listing& after)
      : a_(before, names_), b_(after, names_), finder_(names_.size()) {}

  Alignment Run() && {
    KeepComputation();
    KeepTheRest();
    CheckTargets();
    a_ranks_ = a_.Ranks();
    b_ranks_ = b_.Ranks();
    PairModified(/*waits_only=*/true);
    PairMoved();
    PairModified(/*waits_only=*/false);
    PairNearbyWaits();
    return {std::move(a_.fates), std::move(b_.fates)};
  }

 private:
  void Pair(Match match, Fate::Kind kind) {
    a_.fates[match.first] = {kind, match.second};
    b_.fates[match.second] = {kind, match.first};
  }

  std::vector<Match> Kept() const {
    std::vector<Match> kept;
    for (uint32_t i = 0; i < a_.size(); ++i) {
      if (a_.fates[i].kind == Fate::kKept) kept.emplace_back(i, a_.fates[i].partner);
    }
    return kept;
  }

  void KeepComputation() {
    const auto select = [](const Version& version) {
      std::pair<std::vector<uint32_t>, std::vector<uint32_t>> places_and_texts;
      for (uint32_t i = 0; i < version.size(); ++i) {
        if (!version.Computes(i)) continue;
        places_and_texts.first.push_back(i);
        places_and_texts.second.push_back(version.texts[i]);
      }
      return places_and_texts;
    };
    const auto [a_places, a_texts] = select(a_);
    const auto [b_places, b_texts] = select(b_);
    for (const auto& [i, j] : finder_.Find(a_texts, b_texts)) Pair({a_places[i], b_places[j]}, Fate::kKept);
  }

  void KeepTheRest() {
    std::vector<Match> ends = Kept();
    ends.emplace_back(a_.size(), b_.size());
    Match begin(0, 0);
    for (const Match& end : ends) {
      for (const auto& [i, j] : finder_.Find(std::span(a_.texts).first(end.first).subspan(begin.first),
                                             std::span(b_.texts).first(end.second).subspan(begin.second))) {
        Pair({begin.first + i, begin.second + j}, Fate::kKept);
      }
      begin = {end.first + 1, end.second + 1};
    }
  }

  // If only waits lie between a branch's old target and its new one, they have crossed its label.
  void CheckTargets() {
    const std::vector<Match> kept = Kept();
    const std::vector<uint32_t> a_ranks = a_.Ranks();
    const std::vector<uint32_t> b_ranks = b_.Ranks();
    for (const Match& branch : kept) {
      const auto a_target = a_.listing.targets().find(branch.first);
      const auto b_target = b_.listing.targets().find(branch.second);
      if (a_target == a_.listing.targets().end() || b_target == b_.listing.targets().end()) continue;
      const auto [low, high] = std::minmax(a_ranks[a_target->second], b_ranks[b_target->second]);
      const std::span<const Match> crossed = std::span(kept).first(high).subspan(low);
      if (std::ranges::any_of(crossed, [&](const Match& match) { return a_.Computes(match.first); })) {
        Pair(branch, Fate::kAlone);
      } else {
        for (const Match& match : crossed) Pair(match, Fate::kAlone);
      }
    }
  }

  // Pairs, in order, the instructions that are still alone and have equal keys.
  template <typename KeyOf>
  void PairBy(Fate::Kind kind, const KeyOf& key_of) {
    absl::flat_hash_map<Match, std::vector<uint32_t>> waiting;
    for (uint32_t j = b_.size(); j-- > 0;) {
      if (b_.fates[j].kind != Fate::kAlone) continue;
      if (const std::optional<Match> key = key_of(b_, j, b_ranks_[j])) waiting[*key].push_back(j);
    }
    for (uint32_t i = 0; i < a_.size(); ++i) {
      const std::optional<Match> key =
          a_.fates[i].kind == Fate::kAlone ? key_of(a_, i, a_ranks_[i]) : std::nullopt;
      const auto found = key ? waiting.find(*key) : waiting.end();
      if (found == waiting.end() || found->second.empty()) continue;
      const uint32_t j = found->second.back();
      found->second.pop_back();
      // It stands where it stood, but a label has passed it.
      const bool crossed_label = a_.texts[i] == b_.texts[j] && !a_.Computes(i);
      Pair({i, j}, crossed_label ? Fate::kMoved : kind);
    }
  }

  void PairModified(bool waits_only) {
    PairBy(Fate::kModified, [=](const Version& version, uint32_t i, uint32_t rank) -> std::optional<Match> {
      if (waits_only && !version.IsWait(i)) return std::nullopt;
      return Match(rank, version.mnemonics[i]);
    });
  }

  void PairMoved() {
    PairBy(Fate::kMoved, [](const Version& version, uint32_t i, uint32_t) -> std::optional<Match> {
      if (version.listing.targets().contains(i)) return std::nullopt;
      return Match(0, version.texts[i]);
    });
  }

  void PairNearbyWaits() {
    std::multimap<uint32_t, uint32_t> added;  // By rank.
    for (uint32_t j = 0; j < b_.size(); ++j) {
      if (b_.fates[j].kind == Fate::kAlone && b_.IsWait(j)) added.emplace(b_ranks_[j], j);
    }
    for (uint32_t i = 0; i < a_.size() && !added.empty(); ++i) {
      if (a_.fates[i].kind != Fate::kAlone || !a_.IsWait(i)) continue;
      const auto distance = [&](auto entry) { return std::abs(int64_t{entry->first} - a_ranks_[i]); };
      auto nearest = added.lower_bound(a_ranks_[i]);
      if (nearest == added.end() ||
          (nearest != added.begin() && distance(std::prev(nearest)) <= distance(nearest)))
        --nearest;
      if (distance(nearest) > kFarthestChangedWait) continue;
      Pair({i, nearest->second}, distance(nearest) == 0 ? Fate::kModified : Fate::kMoved);
      added.erase(nearest);
    }
  }

  Names names_;
  Version a_;
  Version b_;
  SubsequenceFinder finder_;
  std::vector<uint32_t> a_ranks_;
  std::vector<uint32_t> b_ranks_;
};

}  // namespace

bool IsSound(const v1::Listing& listing) {
  const int size = listing.form_of_size();
  return listing.addresses_size() == size && (listing.lines().empty() || listing.lines_size() == size) &&
         std::ranges::all_of(listing.form_of(),
                             [&](uint32_t form) { return std::cmp_less(form, listing.forms_size()); }) &&
         std::all_of(listing.targets().begin(), listing.targets().end(),
                     [&](const auto& target) { return std::cmp_less(target.second, size); });
}

Alignment Align(const v1::Listing& before, const v1::Listing& after) { return Aligner(before, after).Run(); }

std::string AddressAt(const v1::Listing& listing, uint32_t index) {
  return absl::StrCat("0x", absl::Hex(listing.addresses(static_cast<int>(index))));
}

}  // namespace wavegate::diff

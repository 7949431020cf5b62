#include "common/diff/pairing.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/kernel_names.h"

namespace wavegate::diff {
namespace {

struct Entry {
  KernelVersion version;
  std::string path;  // Within its root.
  std::vector<std::string> tokens;
  std::string tile;  // Empty if its name has none.
  const Entry* partner = nullptr;
};

enum Trait : uint8_t { kPath = 1, kTarget = 2, kProcessor = 4, kName = 8, kCode = 16 };

// The surest first.
constexpr auto kLikenesses = std::to_array<int>({
    kPath | kTarget | kName | kCode,
    kPath | kTarget | kName,
    kTarget | kName | kCode,
    kProcessor | kName,
    kPath | kTarget | kCode,
    kProcessor | kCode,
    kPath | kName,
});

std::vector<Entry> EntriesOf(const v1::Report& report, const std::string& root, bool is_single,
                             const OptionsOfFile& options) {
  std::vector<Entry> entries;
  for (int i = 0; i < report.files_size(); ++i) {
    const v1::FileReport& file = report.files(i);
    const std::filesystem::path name = file.name();
    const std::string path = is_single ? "" : root.empty() ? name.filename() : name.lexically_relative(root);
    for (const v1::KernelReport& kernel : file.kernels()) {
      Entry& entry = entries.emplace_back(KernelVersion{&file, &kernel, options ? &options(i) : nullptr},
                                          path, NameTokens(kernel.name()));
      if (const auto tile = std::ranges::find_if(entry.tokens, IsTileToken); tile != entry.tokens.end())
        entry.tile = *tile;
    }
  }
  return entries;
}

std::string KeyOf(const Entry& entry, int traits) {
  const v1::KernelReport& kernel = *entry.version.kernel;
  const auto part = [&](Trait trait, const std::string& text) {
    return (traits & trait) != 0 ? text + "\n" : "";
  };
  // A kernel that was never read has no hash, and is like no other.
  const std::string code = kernel.code_sha256().empty() ? kernel.name() : kernel.code_sha256();
  return absl::StrCat(part(kPath, entry.path), part(kTarget, kernel.arch()),
                      part(kProcessor, kernel.arch().substr(0, kernel.arch().find(':'))),
                      part(kName, kernel.name()), part(kCode, code));
}

void Join(Entry& before, Entry& after) {
  before.partner = &after;
  after.partner = &before;
}

bool MayShareTile(const Entry& a, const Entry& b) {
  return a.tile.empty() || b.tile.empty() || a.tile == b.tile;
}

std::map<std::string, std::vector<Entry*>> Unpaired(std::vector<Entry>& entries, int traits) {
  std::map<std::string, std::vector<Entry*>> groups;
  for (Entry& entry : entries) {
    if (entry.partner == nullptr) groups[KeyOf(entry, traits)].push_back(&entry);
  }
  return groups;
}

void PairAlike(std::vector<Entry>& before, std::vector<Entry>& after, int traits, bool only_if_alone) {
  auto earlier = Unpaired(before, traits);
  for (const auto& [key, later] : Unpaired(after, traits)) {
    const std::vector<Entry*>& group = earlier[key];
    if (only_if_alone && (group.size() != 1 || later.size() != 1 || !MayShareTile(*group[0], *later[0])))
      continue;
    for (size_t i = 0; i < std::min(group.size(), later.size()); ++i) Join(*group[i], *later[i]);
  }
}

// A token without its value: "GSU" of "GSU1", "NT" of "NTn1" and "WG" of "WG32_4_1". A word such as "Bias"
// stands for itself.
std::string ParameterOf(const std::string& token) {
  if (token.empty() || !absl::ascii_isdigit(token.back())) return token;
  const size_t last = token.find_last_not_of("0123456789_x");
  if (last == std::string::npos) return "#";
  return token.substr(
             0, token[last] == 'n' && last > 0 && absl::ascii_isupper(token[last - 1]) ? last : last + 1) +
         "#";
}

// A name without the tokens whose parameter the other side does not know.
struct SharedName {
  SharedName(const Entry& entry, const std::set<std::string>& known) {
    size_t kept = 0;
    for (const std::string& token : entry.tokens) {
      const std::string parameter = ParameterOf(token);
      if (token == entry.tile || known.contains(parameter)) {
        absl::StrAppend(&text, token, "_");
        ++kept;
      } else {
        lost_word |= parameter == token;
      }
    }
    is_telling = 2 * kept >= entry.tokens.size();
  }

  std::string text;
  bool lost_word = false;
  bool is_telling = false;
};

// For names that have gained or lost a parameter. One word in place of another makes another kernel.
void PairByTokens(std::vector<Entry>& before, std::vector<Entry>& after, int traits) {
  const auto parameters_of = [&](const std::vector<Entry>& entries) {
    std::map<std::string, std::set<std::string>> parameters;
    for (const Entry& entry : entries) {
      std::set<std::string>& known = parameters[KeyOf(entry, traits)];
      for (const std::string& token : entry.tokens) known.insert(ParameterOf(token));
    }
    return parameters;
  };
  auto earlier = Unpaired(before, traits);
  const auto later = Unpaired(after, traits);
  if (earlier.empty() || later.empty()) return;
  auto known_before = parameters_of(before);
  auto known_after = parameters_of(after);
  for (const auto& [key, group] : later) {
    std::multimap<std::string, std::pair<Entry*, bool>> open;
    for (Entry* entry : earlier[key]) {
      const SharedName name(*entry, known_after[key]);
      if (name.is_telling) open.emplace(name.text, std::pair(entry, name.lost_word));
    }
    for (Entry* entry : group) {
      const SharedName name(*entry, known_before[key]);
      const auto [found, end] = open.equal_range(name.text);
      if (found == end || !name.is_telling || (name.lost_word && found->second.second)) continue;
      Join(*found->second.first, *entry);
      open.erase(found);
    }
  }
}

// For kernels that were renamed and edited at once. Each takes the first that has one of its findings.
void PairByFindings(std::vector<Entry>& before, std::vector<Entry>& after) {
  std::multimap<std::string, Entry*> holders;
  for (Entry& entry : before) {
    if (entry.partner != nullptr) continue;
    for (const v1::Finding& finding : entry.version.kernel->findings())
      holders.emplace(KeyOf(entry, kPath | kProcessor) + entry.tile + finding.fingerprint(), &entry);
  }
  for (Entry& entry : after) {
    for (const v1::Finding& finding : entry.version.kernel->findings()) {
      if (entry.partner != nullptr) break;
      auto [holder, end] =
          holders.equal_range(KeyOf(entry, kPath | kProcessor) + entry.tile + finding.fingerprint());
      for (; holder != end && entry.partner == nullptr; holder = holders.erase(holder)) {
        if (holder->second->partner == nullptr) Join(*holder->second, entry);
      }
    }
  }
}

}  // namespace

bool KernelPair::CodeDiffers() const {
  return before.kernel != nullptr && after.kernel != nullptr &&
         before.kernel->code_sha256() != after.kernel->code_sha256();
}

std::vector<KernelPair> PairKernels(const v1::Report& before, const v1::Report& after, const Roots& roots,
                                    const SideOptions& options) {
  const bool is_single = before.files_size() == 1 && after.files_size() == 1;
  std::vector<Entry> earlier = EntriesOf(before, roots.before, is_single, options.before);
  std::vector<Entry> later = EntriesOf(after, roots.after, is_single, options.after);
  for (const int traits : kLikenesses) PairAlike(earlier, later, traits, /*only_if_alone=*/false);
  PairByTokens(earlier, later, kPath | kTarget);
  PairByTokens(earlier, later, kProcessor);
  PairByFindings(earlier, later);
  PairAlike(earlier, later, kPath, /*only_if_alone=*/true);

  std::vector<KernelPair> pairs;
  pairs.reserve(later.size());
  for (const Entry& entry : later)
    pairs.push_back({entry.partner == nullptr ? KernelVersion{} : entry.partner->version, entry.version});
  for (const Entry& entry : earlier) {
    if (entry.partner == nullptr) pairs.push_back({.before = entry.version});
  }
  return pairs;
}

}  // namespace wavegate::diff

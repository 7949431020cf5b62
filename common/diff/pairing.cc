#include "common/diff/pairing.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "absl/strings/str_cat.h"

namespace wavegate::diff {
namespace {

struct Entry {
  KernelVersion version;
  std::string path;  // Within its root.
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
    for (const v1::KernelReport& kernel : file.kernels())
      entries.push_back({{&file, &kernel, options ? &options(i) : nullptr}, path});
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
    if (only_if_alone && (group.size() != 1 || later.size() != 1)) continue;
    for (size_t i = 0; i < std::min(group.size(), later.size()); ++i) Join(*group[i], *later[i]);
  }
}

// For kernels that were renamed and edited at once. Each takes the first that has one of its findings.
void PairByFindings(std::vector<Entry>& before, std::vector<Entry>& after) {
  std::multimap<std::string, Entry*> holders;
  for (Entry& entry : before) {
    if (entry.partner != nullptr) continue;
    for (const v1::Finding& finding : entry.version.kernel->findings())
      holders.emplace(KeyOf(entry, kPath | kProcessor) + finding.fingerprint(), &entry);
  }
  for (Entry& entry : after) {
    for (const v1::Finding& finding : entry.version.kernel->findings()) {
      if (entry.partner != nullptr) break;
      auto [holder, end] = holders.equal_range(KeyOf(entry, kPath | kProcessor) + finding.fingerprint());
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

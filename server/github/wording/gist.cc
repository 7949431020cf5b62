#include "server/github/wording/gist.h"

#include <algorithm>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/crypto.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/report/layout.h"
#include "common/report/render.h"
#include "common/report/wording.h"

namespace wavegate::github {
namespace {

// GitHub shows the first megabyte of a file, serves up to ten of it raw, and lists 300 files.
constexpr size_t kMostShownBytes = 1'000'000;
constexpr size_t kMostFileBytes = 3'000'000;
constexpr size_t kMostFiles = 300;
constexpr size_t kMostGistBytes = 8'000'000;
constexpr size_t kLongestName = 60;
constexpr char kCutNotice[] = "... the rest does not fit in a gist; the service has it\n";

class Folder {
 public:
  // GitHub refuses a file that is blank.
  void Add(const std::string& name, std::string text) {
    if (absl::StripAsciiWhitespace(text).empty()) return;
    if (text.size() > kMostFileBytes) {
      text.resize(text.rfind('\n', kMostFileBytes - sizeof kCutNotice) + 1);
      text += kCutNotice;
    }
    if (gist_.files().size() + 1 >= kMostFiles || bytes_ + text.size() > kMostGistBytes) {
      (*gist_.mutable_files())["left-out.txt"].mutable_content()->append(name + "\n");
      return;
    }
    bytes_ += text.size();
    (*gist_.mutable_files())[name].set_content(WithoutInvalidUtf8(text));
  }

  gh::Gist Take() { return std::move(gist_); }

 private:
  gh::Gist gist_;
  size_t bytes_ = 0;
};

// Markdown that was cut might leave a fence open, so a report too long for that is given as text.
template <typename Result>
void AddReport(const std::string& prefix, const Result& result, Folder& folder) {
  std::ostringstream markdown;
  report::Render(result, {.format = report::Format::kMarkdown}, markdown);
  if (markdown.view().size() <= kMostShownBytes) return folder.Add(prefix + "0-report.md", markdown.str());
  std::ostringstream text;
  report::Render(result, {}, text);
  folder.Add(prefix + "0-report.txt", text.str());
}

std::string Races(const v1::Comparison& comparison, bool are_later) {
  v1::Report side;
  v1::FileReport& file = *side.add_files();
  const auto absent = are_later ? std::vector{v1::FindingChange::FIXED, v1::FindingChange::NOT_RECHECKED}
                                : std::vector{v1::FindingChange::NEW};
  for (const v1::KernelChange& change : comparison.kernels()) {
    v1::KernelReport& kernel = *file.add_kernels();
    kernel.set_name((are_later ? change.after() : change.before()).kernel().name());
    for (const v1::FindingChange& entry : change.findings()) {
      if (std::ranges::count(absent, entry.state()) == 0) *kernel.add_findings() = entry.finding();
    }
  }
  std::ostringstream log;
  report::Render(side, {.format = report::Format::kRaceLog}, log);
  return log.str();
}

void AddKernels(const std::string& prefix, const PartResult& part, bool has_baseline, Folder& folder) {
  int number = 0;
  for (const auto& [index, listings] : part.listings) {
    const v1::KernelChange& change = part.comparison.kernels(index);
    const std::string name = MadePlain(LastSide(change).kernel().name().substr(0, kLongestName));
    const std::string stem = absl::StrFormat("%s2-%02d-%s", prefix, ++number, name);
    folder.Add(stem + ".diff",
               absl::StrJoin(report::AlignColumns(report::DiffRows(change.code()), false), "\n"));
    folder.Add(stem + "-before.txt", report::Disassembly(listings.first));
    folder.Add(stem + (has_baseline ? "-after.txt" : ".txt"), report::Disassembly(listings.second));
  }
}

}  // namespace

gh::Gist EvidenceOf(const std::vector<PartResult>& parts) {
  const auto prefix = [&](size_t i) { return parts.size() == 1 ? "" : absl::StrCat("part", i + 1, "-"); };
  Folder folder;
  for (size_t i = 0; i < parts.size(); ++i) {
    AddReport(prefix(i), parts[i].comparison, folder);
    folder.Add(prefix(i) + "1-races-before.log", Races(parts[i].comparison, /*are_later=*/false));
    folder.Add(prefix(i) + "1-races-after.log", Races(parts[i].comparison, /*are_later=*/true));
  }
  for (size_t i = 0; i < parts.size(); ++i) AddKernels(prefix(i), parts[i], /*has_baseline=*/true, folder);
  return folder.Take();
}

gh::Gist EvidenceOf(const v1::Report& report, const PartResult& part) {
  Folder folder;
  AddReport("", report, folder);
  folder.Add("1-races.log", Races(part.comparison, /*are_later=*/true));
  AddKernels("", part, /*has_baseline=*/false, folder);
  return folder.Take();
}

std::string DigestOf(const gh::Gist& gist) {
  std::map<std::string, std::string> digests;
  for (const auto& [name, file] : gist.files()) digests[name] = Sha256::Of(file.content());
  return Sha256::Of(gist.description() + absl::StrJoin(digests, "\n", absl::PairFormatter(" ")));
}

}  // namespace wavegate::github

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/report/arguments.h"
#include "common/report/layout.h"
#include "common/report/wording.h"

namespace wavegate::report {
namespace {

constexpr size_t kRowsShown = 20;
constexpr int kMnemonicsShown = 12;

Text OutcomeWord(v1::Expectation::Outcome outcome) {
  return {v1::Expectation::Outcome_Name(outcome), outcome == v1::Expectation::MET      ? Tone::kGood
                                                  : outcome == v1::Expectation::FAILED ? Tone::kBad
                                                                                       : Tone::kDoubtful};
}

bool Disappoints(const v1::KernelReport& kernel) {
  const auto& expectations = kernel.profile().expectations();
  return !kernel.has_profile() || std::ranges::count(expectations, v1::Expectation::MET,
                                                     &v1::Expectation::outcome) != expectations.size();
}

std::string Declared(const v1::Resources& resources, uint32_t value) {
  return resources.has_descriptor() ? absl::StrCat(value) : "unknown";
}

std::string OccupancyText(const v1::KernelReport& kernel) {
  if (!kernel.profile().has_occupancy()) return "unknown";
  const v1::Occupancy& occupancy = kernel.profile().occupancy();
  return absl::StrFormat("%s%g, limited by %s", kernel.resources().has_descriptor() ? "" : "at most ",
                         occupancy.waves_per_simd(), absl::StrJoin(occupancy.limited_by(), " and "));
}

std::string SolutionsText(const v1::Profile& profile, bool verbose) {
  std::vector<std::string> indices;
  for (const uint32_t index : profile.solutions()) indices.push_back(absl::StrCat(index));
  return verbose ? absl::StrJoin(indices, ", ") : ShortList(indices);
}

std::string CountsText(const google::protobuf::RepeatedPtrField<v1::Profile::Count>& counts, int most) {
  return absl::StrJoin(counts.begin(), counts.begin() + std::min(most, counts.size()), ", ",
                       [](std::string* out, const v1::Profile::Count& entry) {
                         absl::StrAppend(out, entry.count(), " ", entry.name());
                       });
}

std::vector<Fact> ProfileFacts(const v1::KernelReport& kernel, bool verbose) {
  const v1::Profile& profile = kernel.profile();
  const v1::Resources& used = kernel.resources();
  std::vector<Fact> facts;
  if (!profile.solutions().empty()) facts.push_back({"solutions", SolutionsText(profile, verbose)});
  facts.push_back({"registers", absl::StrFormat("%d VGPRs, %d AGPRs, %d SGPRs, wave%d", used.vgprs(),
                                                used.agprs(), used.sgprs(), used.wave_size())});
  if (used.has_descriptor()) {
    facts.push_back(
        {"allocated", absl::StrFormat("%d vector registers, %d bytes of LDS, %d bytes of scratch",
                                      used.allocated_vgprs(), used.lds_bytes(), used.scratch_bytes())});
  }
  const std::string bounds = absl::StrJoin(
      profile.occupancy().bounds(), ", ", [](std::string* out, const v1::Occupancy::Bound& bound) {
        absl::StrAppendFormat(out, "%s %g", bound.resource(), bound.waves_per_simd());
      });
  facts.push_back({"waves per SIMD", OccupancyText(kernel) + (bounds.empty() ? "" : " (" + bounds + ")")});
  facts.push_back({"instructions", absl::StrCat(kernel.instructions(), ": ",
                                                CountsText(profile.classes(), profile.classes_size()))});
  facts.push_back(
      {"commonest", CountsText(profile.mnemonics(), verbose ? profile.mnemonics_size() : kMnemonicsShown)});
  if (kernel.verdict() == v1::HAZARD)
    facts.push_back({"note", "it has a hazard, which wavegate check shows"});
  return facts;
}

std::vector<Row> ExpectationTable(const v1::Profile& profile) {
  std::vector<Row> rows = {Row{{"pattern"}, {"outcome"}, {"matches"}, {"first at"}, {"instruction"}}};
  for (const v1::Expectation& entry : profile.expectations()) {
    rows.push_back({{(entry.forbidden() ? "forbid " : "expect ") + entry.pattern()},
                    OutcomeWord(entry.outcome()),
                    {absl::StrCat(entry.matches())},
                    {PlaceText(entry.first_match())},
                    Code(entry.first_match().text())});
  }
  return rows;
}

std::vector<Row> ArgumentTable(const v1::Profile& profile, bool verbose) {
  std::vector<Row> rows = {Row{{"offset"}, {"bytes"}, {"kind"}, {"argument"}}};
  const std::vector<v1::Profile::Argument> all(profile.arguments().begin(), profile.arguments().end());
  for (const v1::Profile::Argument& argument : verbose ? all : GivenArguments(profile)) {
    std::string kind = argument.kind() == "global_buffer" ? "pointer" : argument.kind();
    if (kind == "by_value") kind = argument.type().empty() ? "value" : argument.type();
    rows.push_back(
        {{absl::StrCat(argument.offset())}, {absl::StrCat(argument.size())}, {kind}, {argument.name()}});
  }
  return rows;
}

std::vector<Row> StrongWaitTable(const v1::Profile& profile) {
  std::vector<Row> rows = {Row{{"at"}, {"wait stronger than needed"}, {"enough"}}};
  for (const v1::Profile::StrongWait& entry : profile.strong_waits())
    rows.push_back({{PlaceText(entry.wait())},
                    Code(entry.wait().text()),
                    {entry.enough().empty() ? "no wait" : entry.enough()}});
  return rows;
}

std::vector<Row> CloseWaitTable(const v1::Profile& profile) {
  std::vector<Row> rows = {Row{{"at"}, {"wait close behind its load"}, {"instructions between"}, {"load"}}};
  for (const v1::Profile::CloseWait& entry : profile.close_waits())
    rows.push_back({{PlaceText(entry.wait())},
                    Code(entry.wait().text()),
                    {DistanceText(entry.cover())},
                    Code(entry.cover().load().text())});
  return rows;
}

// The costliest first.
std::vector<Row> TrafficTable(const v1::Profile& profile) {
  std::multimap<std::pair<uint64_t, uint64_t>, const v1::Traffic*, std::greater<>> sorted;
  for (const v1::Traffic& entry : profile.traffic())
    sorted.emplace(std::pair(entry.bank_conflicts(), entry.bytes()), &entry);
  std::vector<Row> rows = {
      Row{{"at"}, {"executions"}, {"bytes"}, {"bank conflicts"}, {"memory instruction"}}};
  for (const auto& [cost, entry] : sorted) {
    rows.push_back({{PlaceText(entry->at())},
                    {absl::StrCat(entry->executions())},
                    {absl::StrCat(entry->bytes())},
                    {absl::StrCat(entry->bank_conflicts()),
                     entry->bank_conflicts() > 0 ? Tone::kDoubtful : Tone::kPlain},
                    Code(entry->at().text())});
  }
  return rows;
}

void WriteProfile(const v1::KernelReport& kernel, bool verbose, Page& page) {
  const v1::Profile& profile = kernel.profile();
  page.Heading(2, {}, absl::StrCat(kernel.name(), " (", kernel.arch(), ")"), {});
  std::vector<Fact> facts = kernel.has_profile() ? ProfileFacts(kernel, verbose) : std::vector<Fact>();
  std::vector<std::string> replays;
  for (const v1::Replay& replay : kernel.replays()) {
    if (replay.outcome() != v1::Replay::SKIPPED) replays.push_back(ReplayName(replay));
  }
  if (!profile.traffic().empty()) facts.push_back({"traffic summed over", ShortList(replays)});
  for (const v1::Gap& gap : kernel.gaps()) facts.push_back({"inconclusive", GapText(gap)});
  for (const std::string& note : kernel.notes()) facts.push_back({"note", note});
  page.Facts(facts);
  if (const std::vector<Row> rows = ArgumentTable(profile, verbose); rows.size() > 1) page.Table(rows);
  if (!profile.expectations().empty()) page.Table(ExpectationTable(profile));
  for (std::vector<Row> rows : {StrongWaitTable(profile), CloseWaitTable(profile), TrafficTable(profile)}) {
    const size_t rest = verbose ? 0 : rows.size() - std::min(rows.size(), kRowsShown + 1);
    rows.resize(rows.size() - rest);
    if (rows.size() > 1) page.Table(rows);
    if (rest > 0) page.Facts({{"note", Counted(rest, "more row") + "; --verbose shows all"}});
  }
}

// The name comes last, as Tensile's run to hundreds of characters.
std::vector<Row> KernelTable(const v1::FileReport& file, bool verbose) {
  std::vector<Row> rows = {Row{{"instructions"},
                               {"VGPRs"},
                               {"AGPRs"},
                               {"SGPRs"},
                               {"LDS"},
                               {"scratch"},
                               {"waves per SIMD"},
                               {"solutions"},
                               {"target"},
                               {"kernel"}}};
  for (const v1::KernelReport& kernel : file.kernels()) {
    const v1::Resources& used = kernel.resources();
    rows.push_back({{absl::StrCat(kernel.instructions())},
                    {absl::StrCat(used.vgprs())},
                    {absl::StrCat(used.agprs())},
                    {absl::StrCat(used.sgprs())},
                    {Declared(used, used.lds_bytes())},
                    {Declared(used, used.scratch_bytes())},
                    {OccupancyText(kernel)},
                    {SolutionsText(kernel.profile(), verbose)},
                    {kernel.arch()},
                    {kernel.name()}});
  }
  return rows;
}

}  // namespace

void WriteFiles(const v1::Inspection& inspection, bool verbose, Page& page) {
  const bool shows_all = verbose || inspection.report().summary().kernels() <= kFew;
  size_t shown = 0;
  for (const v1::FileReport& file : inspection.report().files()) {
    page.Heading(1, {}, file.name(), {});
    page.Facts(FileFacts(file));
    if (file.kernels_size() > (shows_all ? 1 : 0)) page.Table(KernelTable(file, verbose));
    for (const v1::KernelReport& kernel : file.kernels()) {
      if (shows_all || (Disappoints(kernel) && shown++ < kKernelsShown)) WriteProfile(kernel, verbose, page);
    }
  }
  if (!shows_all) page.Heading(1, {}, "--kernel, --solution or --verbose shows the details of a kernel", {});
}

void WriteSummary(const v1::Inspection& inspection, Page& page) {
  size_t disappointing = 0;
  bool any_expectation = false;
  for (const v1::FileReport& file : inspection.report().files()) {
    disappointing += std::ranges::count_if(file.kernels(), Disappoints);
    for (const v1::KernelReport& kernel : file.kernels())
      any_expectation |= !kernel.profile().expectations().empty();
  }
  const size_t kernels = inspection.report().summary().kernels();
  Text outcome = OutcomeWord(inspection.outcome());
  outcome.text += ":";
  if (any_expectation) {
    page.Heading(
        0, outcome,
        absl::StrCat("every pattern holds in ", kernels - disappointing, " of ", Counted(kernels, "kernel")),
        {});
  } else {
    page.Heading(0, inspection.outcome() == v1::Expectation::MET ? Text{} : outcome,
                 Counted(kernels, "kernel") + " inspected", {});
  }
  page.Facts({{"engine", inspection.report().engine_version()}});
}

}  // namespace wavegate::report

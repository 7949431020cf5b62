// The engine proposes edits. They are offered only after a fresh check of the edited text, by every analysis
// that the options ask for, has found nothing new.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <limits>
#include <memory>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/check_flags.h"
#include "cli/console.h"
#include "cli/local_check.h"
#include "cli/pipes.h"
#include "cli/scratch_folder.h"
#include "cli/text_file.h"
#include "common/diff/compare.h"
#include "common/formats/patch.h"
#include "common/report/assemble.h"
#include "common/report/causes.h"
#include "common/report/wording.h"
#include "workers/runner/repair.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLeftoversShown = 20;

struct FixFlags {
  CheckFlags check;
  bool write = false;
  bool errors_only = false;
  bool weakest_waits = false;
};

struct EditedFile {
  std::string original;
  formats::LineEdits edits;
};

// By canonical path, so that a link stays a link.
using EditedFiles = std::map<fs::path, EditedFile>;

// An edit can name only the input and the files that went with it. Throws fs::filesystem_error.
absl::StatusOr<EditedFiles> ReadEdited(const runner::Input& input, const v1::RepairReply& reply) {
  EditedFiles files;
  for (const v1::Fix::Edit& edit : reply.edits()) {
    const auto sibling = std::ranges::find(input.siblings, edit.file(), &runner::File::name);
    if (!edit.file().empty() && sibling == input.siblings.end()) continue;
    files[fs::canonical(edit.file().empty() ? input.file.path : sibling->path)].edits[edit.line()] =
        edit.text();
  }
  for (auto& [path, file] : files) {
    absl::StatusOr<std::string> text = ReadStart(path, std::numeric_limits<uint64_t>::max());
    if (!text.ok()) return text.status();
    file.original = *std::move(text);
  }
  return files;
}

absl::StatusOr<v1::Report> CheckEdited(runner::Input input, const EditedFiles& files,
                                       const v1::CheckOptions& options, int jobs) {
  const auto scratch = ScratchFolder::Create(fs::temp_directory_path());
  if (!scratch.ok()) return scratch.status();
  absl::Status status;
  int copies = 0;
  const auto redirect = [&](runner::File& file) {
    const auto edited = files.find(fs::canonical(file.path));
    if (edited == files.end()) return;
    file.path = (*scratch)->path() / absl::StrCat(++copies);
    status.Update(WriteFile(file.path, formats::ApplyEdits(edited->second.original, edited->second.edits)));
  };
  redirect(input.file);
  std::ranges::for_each(input.siblings, redirect);
  if (!status.ok()) return status;
  return CheckLocally({&input, 1}, options, jobs);
}

// Each file is replaced whole or not at all.
absl::Status Overwrite(const EditedFiles& files) {
  std::vector<std::pair<std::unique_ptr<ScratchFolder>, fs::path>> staged;
  for (const auto& [path, file] : files) {
    auto scratch = ScratchFolder::Create(path.parent_path());
    if (!scratch.ok()) return scratch.status();
    const fs::path copy = (*scratch)->path() / "edited";
    if (absl::Status status = WriteFile(copy, formats::ApplyEdits(file.original, file.edits)); !status.ok())
      return status;
    fs::permissions(copy, fs::status(path).permissions());
    staged.emplace_back(*std::move(scratch), path);
  }
  for (const auto& [scratch, path] : staged) fs::rename(scratch->path() / "edited", path);
  return absl::OkStatus();
}

// From the current folder if it lies within it, and otherwise from the root.
std::string PatchPath(const fs::path& path) {
  const fs::path relative = path.lexically_relative(fs::current_path());
  return *relative.begin() == ".." ? path.relative_path() : relative;
}

void PrintPlacements(const v1::FileReport& file, const v1::RepairReply& reply) {
  for (const v1::RepairReply::Placement& placement : reply.placements()) {
    if (std::cmp_greater_equal(placement.kernel(), file.kernels_size())) continue;
    std::cout << report::Printable(absl::StrCat(
                     file.kernels(static_cast<int>(placement.kernel())).name(), ": put ",
                     absl::StrReplaceAll(placement.instructions(), {{"\n", " and "}}), " ahead of ",
                     report::PlaceText(placement.before()), ": ", placement.before().text()))
              << '\n';
  }
}

// A line for each place, without the findings that `reply` has placed waits for.
void PrintLeftovers(const v1::FileReport& file, v1::Severity least, const v1::RepairReply& reply) {
  std::vector<std::string> lines;
  for (int index = 0; index < file.kernels_size(); ++index) {
    const v1::KernelReport& kernel = file.kernels(index);
    std::set<std::string> repaired;
    if (const auto found = reply.repaired().find(index); found != reply.repaired().end())
      repaired.insert(found->second.fingerprints().begin(), found->second.fingerprints().end());
    std::vector<const v1::Finding*> left = report::OpenFindings(kernel);
    std::erase_if(left, [&](const v1::Finding* one) {
      return one->severity() < least || repaired.contains(one->fingerprint());
    });
    for (const report::Group& group : report::ByEdit(left)) {
      const v1::Finding& first = *group.front();
      const bool moves_load = first.remedy().action() == v1::Remedy::MOVE_LOAD;
      lines.push_back(absl::StrCat(
          "not repaired: ", kernel.name(), ", ", report::PlaceText(first.consumer()), ": ", first.message(),
          moves_load ? " Fix: " + report::FixText(first) + "." : "", " [", first.kind(), "]"));
    }
    for (const v1::Replay& replay : kernel.replays()) {
      if (replay.outcome() == v1::Replay::MISMATCHED)
        lines.push_back(absl::StrCat("not repaired: ", kernel.name(), ", ", report::ReplayName(replay), ": ",
                                     report::OutcomeText(replay)));
    }
    for (const v1::Gap& gap : kernel.gaps())
      lines.push_back(absl::StrCat("inconclusive: ", kernel.name(), ": ", report::GapText(gap)));
  }
  for (size_t i = 0; i < std::min(lines.size(), kLeftoversShown); ++i) PrintError(lines[i]);
  if (lines.size() > kLeftoversShown)
    PrintError(absl::StrCat("and ", lines.size() - kLeftoversShown, " more, which wavegate check shows"));
}

// Returns the report on the source as it will be. Throws fs::filesystem_error.
absl::StatusOr<v1::Report> OfferEdits(const FixFlags& flags, const CheckRequest& request,
                                      const v1::RepairReply& reply, const v1::Report& before) {
  const absl::StatusOr<EditedFiles> files = ReadEdited(request.inputs.front(), reply);
  if (!files.ok()) return files.status();
  absl::StatusOr<v1::Report> after =
      CheckEdited(request.inputs.front(), *files, request.options, flags.check.jobs);
  if (!after.ok()) return after;
  const v1::Comparison comparison = diff::Compare(before, *after, request.options);
  if (std::ranges::count(comparison.kernels(), v1::KernelChange::OTHER, &v1::KernelChange::kind) != 0) {
    PrintError(
        "a new wait would move code that is reached by a fixed distance, as in 's_branch 12'; write such "
        "targets as labels");
    return before;
  }
  if (!diff::IsImprovement(comparison)) {
    PrintError("the edits that were tried did not pass a fresh check, so none is offered");
    return before;
  }
  if (flags.write) {
    if (absl::Status status = Overwrite(*files); !status.ok()) return status;
  } else {
    const runner::File& input = request.inputs.front().file;
    for (const auto& [path, file] : *files) {
      const bool is_piped = IsPipe(input.name) && path == fs::canonical(input.path);
      std::cout << formats::UnifiedDiff(is_piped ? path.filename().string() : PatchPath(path), file.original,
                                        file.edits);
    }
  }
  const auto counts = [](const v1::Summary& summary) {
    return report::Counted(summary.errors(), "error") + " and " +
           report::Counted(summary.warnings(), "warning");
  };
  PrintError(absl::StrCat(flags.write ? "edited " : "the patch edits ",
                          report::Counted(reply.edits_size(), "place"), ": from ", counts(before.summary()),
                          " to ", counts(after->summary())));
  return after;
}

absl::StatusOr<int> Fix(const FixFlags& flags) {
  if (fs::is_directory(flags.check.paths.front()))
    return absl::InvalidArgumentError(flags.check.paths.front() + ": fix takes one file, not a directory");
  if (flags.write && IsPipe(flags.check.paths.front()))
    return absl::InvalidArgumentError(flags.check.paths.front() +
                                      ": --write cannot edit a pipe; leave it out to get a patch");
  absl::StatusOr<CheckRequest> request = MakeCheckRequest(flags.check);
  if (!request.ok()) return request.status();
  request->options.set_include_listing(IsText(request->inputs.front().file.path));
  request->options.set_all_warnings(!flags.errors_only);
  absl::StatusOr<v1::Report> report = CheckLocally(request->inputs, request->options, flags.check.jobs);
  if (!report.ok()) return report.status();
  if (!report::InputErrors(*report).empty()) return PrintReport(*report, {});

  const v1::Severity least = flags.errors_only ? v1::ERROR : v1::WARNING;
  const absl::StatusOr<v1::RepairReply> reply = runner::ProposeRepair(
      request->inputs.front(), request->options, report->files(0), least, flags.weakest_waits);
  if (!reply.ok()) PrintError(absl::StrCat("cannot work out a repair: ", reply.status().message()));
  const v1::RepairReply& repair = reply.ok() ? *reply : v1::RepairReply::default_instance();
  for (const std::string& note : repair.notes()) PrintError(note);
  if (!repair.edits().empty()) {
    report = OfferEdits(flags, *request, repair, *report);
    if (!report.ok()) return report.status();
  } else if (!repair.placements().empty()) {
    PrintPlacements(report->files(0), repair);
    PrintError("this is no assembly source, so nothing is edited; make these changes where it comes from");
  } else if (report->verdict() == v1::CLEAN && (flags.errors_only || report->summary().warnings() == 0)) {
    PrintError("nothing to repair");
  }
  if (report->summary().replays() == 0)
    PrintError("no replay ran, so races in global memory were not looked for");
  PrintLeftovers(report->files(0), least, repair);
  if (!std::cout.flush()) return absl::InvalidArgumentError("cannot write to standard output");
  return report::ExitStatus(*report);
}

}  // namespace

Command AddFixCommand(CLI::App& app) {
  CLI::App* parser = app.add_subcommand("fix", "Propose the waits and barriers that remove hazards");
  parser->footer("The exit status is that which check gives once the patch is applied.");
  auto flags = std::make_shared<FixFlags>();
  parser
      ->add_option("FILE", flags->check.paths.emplace_back(),
                   "Assembly source, or a binary or listing to be told where waits go")
      ->type_name("")
      ->required();
  parser->add_flag("-w,--write", flags->write, "Edit the source instead of printing a patch");
  parser->add_flag("--errors-only", flags->errors_only, "Leave warnings alone");
  parser->add_flag("--weakest-waits", flags->weakest_waits,
                   "Give each consumer the weakest wait that it needs, in place of the fewest edits");
  AddCheckOptions(*parser, flags->check);
  for (const char* name : {"--format", "--verbose", "--cause", "--info", "--plan"})
    parser->remove_option(parser->get_option(name));
  return {parser, [flags]() -> absl::StatusOr<int> {
            try {
              return Fix(*flags);
            } catch (const fs::filesystem_error& error) {
              return absl::InvalidArgumentError(error.path1().string() + ": " + error.code().message());
            }
          }};
}

}  // namespace wavegate::cli

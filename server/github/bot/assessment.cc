#include "server/github/bot/assessment.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "common/base/fail_on.h"
#include "common/base/limits.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/diff/alignment.h"
#include "common/diff/compare.h"
#include "common/report/assemble.h"
#include "server/github/bot/snapshot.h"
#include "server/store/jobs.h"
#include "server/store/results.h"

namespace wavegate::github {
namespace {

// Both versions count. A listing takes some 40 bytes for each instruction.
constexpr size_t kMostKernelsListed = 400;
constexpr uint64_t kMostInstructionsListed = 1'500'000;
constexpr size_t kMostFilesFixed = 10;
constexpr int kMostKernelsInFixedFile = 12;
constexpr size_t kKernelsWithEvidence = 20;

void Accept(const std::string& kernel, const v1::Finding& finding, const std::string& reason,
            v1::CheckOptions& options) {
  v1::Suppression& entry = *options.add_suppressions();
  entry.set_kernel(GlobFor(kernel));
  entry.set_fingerprint(finding.fingerprint());
  entry.set_reason(reason);
}

// Adds the repository's suppressions to those that the job and triage applied.
v1::Report Rejudge(v1::Report report, v1::CheckOptions options, const bot::Config& config) {
  options.mutable_suppressions()->MergeFrom(config.suppressions());
  std::set<std::string> from_options = {""};
  for (const v1::Suppression& entry : options.suppressions()) from_options.insert(entry.reason());
  std::vector<v1::FileReport> files;
  for (v1::FileReport& file : *report.mutable_files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      for (const v1::Finding& finding : kernel.findings()) {
        if (!from_options.contains(finding.suppression_reason()))
          Accept(kernel.name(), finding, finding.suppression_reason(), options);
      }
    }
    files.push_back(std::move(file));
  }
  v1::Report judged = report::Assemble(std::move(files), options, report.engine_version());
  // Most are for files that this change leaves alone.
  judged.clear_stale_suppressions();
  return judged;
}

// Otherwise a file that no longer assembles would have its hazards counted as fixed.
void ForgetRefused(const v1::Report& after, v1::Report& before) {
  std::set<std::string> refused;
  for (const v1::FileReport& file : after.files()) {
    if (!file.error().empty()) refused.insert(file.name());
  }
  for (v1::FileReport& file : *before.mutable_files()) {
    if (refused.contains(file.name())) file.clear_kernels();
  }
}

std::string KeyOf(const v1::FileReport& file, const v1::KernelReport& kernel) {
  return absl::StrCat(file.sha256(), " ", kernel.code_sha256(), " ", kernel.arch(), " ", kernel.name());
}

bool Fails(const v1::FindingChange& entry, v1::Severity fail_on) {
  return entry.state() == v1::FindingChange::NEW && entry.finding().severity() >= fail_on &&
         entry.finding().suppression_reason().empty();
}

// The input with options of its own, for the static pass alone and with listings.
v1::Input ForListing(const v1::CreateJobRequest& request, int index) {
  v1::Input input = request.inputs(index);
  if (!input.has_options()) *input.mutable_options() = request.options();
  v1::CheckOptions& options = *input.mutable_options();
  options.clear_fail_on();
  options.clear_suppressions();
  options.clear_shapes();
  options.clear_replay();
  options.clear_kernels();
  options.set_only(v1::STATIC);
  options.set_include_listing(true);
  return input;
}

std::multimap<int, int, std::greater<>> ByUrgency(const v1::Comparison& comparison) {
  std::multimap<int, int, std::greater<>> indices;
  for (int i = 0; i < comparison.kernels_size(); ++i) indices.emplace(Urgency(comparison.kernels(i)), i);
  return indices;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Assessment>> Assessment::Load(store::Database& database, const bot::Run& run,
                                                             const bot::Part& part) {
  std::unique_ptr<Assessment> self(new Assessment(database, part));
  WAVEGATE_ASSIGN_OR_RETURN(self->before_, self->LoadSide(part.before().id(), run.config()));
  WAVEGATE_ASSIGN_OR_RETURN(self->after_, self->LoadSide(part.after().id(), run.config()));
  WAVEGATE_RETURN_IF_ERROR(self->LoadListings());
  ForgetRefused(self->after_.report, self->before_.report);
  // A submission's names start with folders that are unknown here.
  const diff::Roots roots = part.is_submitted() ? diff::Roots() : diff::Roots{".", "."};
  self->pairs_ = diff::PairKernels(self->before_.report, self->after_.report, roots,
                                   {std::cref(self->before_.options), std::cref(self->after_.options)});
  std::vector<v1::KernelChange> changes;
  for (const diff::KernelPair& pair : self->pairs_) {
    changes.push_back(diff::CompareKernels(pair, {self->ListingOf(pair.before), self->ListingOf(pair.after)},
                                           self->after_.request.options()));
  }
  self->comparison_ = diff::Summarize(self->before_.report, self->after_.report, std::move(changes));
  return self;
}

absl::StatusOr<Assessment::Side> Assessment::LoadSide(const std::string& job,
                                                      const bot::Config& config) const {
  Side side;
  if (!job.empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(side.request, store::RecoverRequest(database_, job));
    WAVEGATE_ASSIGN_OR_RETURN(side.report, store::GetReport(database_, job));
    WAVEGATE_ASSIGN_OR_RETURN(side.options, store::GetJobOptions(database_, job));
  }
  v1::CheckOptions& options = *side.request.mutable_options();
  if (config.fail_on() != v1::SEVERITY_UNSPECIFIED) options.set_fail_on(config.fail_on());
  options.set_fail_on(FailOn(options));
  side.report = Rejudge(std::move(side.report), options, config);
  return side;
}

// The findings can be compared without them.
absl::Status Assessment::LoadListings() {
  if (part_.listing().id().empty()) return absl::OkStatus();
  absl::StatusOr<v1::Report> report = store::GetReport(database_, part_.listing().id());
  if (absl::IsFailedPrecondition(report.status())) return absl::OkStatus();
  WAVEGATE_ASSIGN_OR_RETURN(listed_, std::move(report));
  for (const v1::FileReport& file : listed_.files()) {
    for (const v1::KernelReport& kernel : file.kernels()) {
      if (kernel.has_listing() && diff::IsSound(kernel.listing()))
        listings_[KeyOf(file, kernel)] = &kernel.listing();
    }
  }
  return absl::OkStatus();
}

const v1::Listing* Assessment::ListingOf(const diff::KernelVersion& version) const {
  if (version.kernel == nullptr) return nullptr;
  const auto found = listings_.find(KeyOf(*version.file, *version.kernel));
  return found == listings_.end() ? nullptr : found->second;
}

std::set<const v1::FileReport*> Assessment::FixableFiles() const {
  std::set<const v1::FileReport*> files;
  for (size_t i = 0; i < pairs_.size() && files.size() < kMostFilesFixed && !part_.is_requested(); ++i) {
    const v1::FileReport* file = pairs_[i].after.file;
    if (comparison_.kernels(static_cast<int>(i)).verdict() == v1::HAZARD &&
        file->kernels_size() <= kMostKernelsInFixedFile && !SourcePath(part_, file->name(), "").empty()) {
      files.insert(file);
    }
  }
  return files;
}

std::set<const v1::KernelReport*> Assessment::KernelsToList() const {
  std::set<const v1::KernelReport*> kernels;
  uint64_t instructions = 0;
  for (const auto& [urgency, index] : ByUrgency(comparison_)) {
    if (urgency == 0 || kernels.size() >= kMostKernelsListed || instructions >= kMostInstructionsListed)
      break;
    if (!pairs_[index].CodeDiffers() && kernels.size() >= 2 * kKernelsWithEvidence) continue;
    for (const v1::KernelReport* kernel : {pairs_[index].before.kernel, pairs_[index].after.kernel}) {
      if (kernel == nullptr) continue;
      kernels.insert(kernel);
      instructions += kernel->instructions();
    }
  }
  return kernels;
}

v1::CreateJobRequest Assessment::ListingRequest() const {
  const std::set<const v1::FileReport*> fixable = FixableFiles();
  const std::set<const v1::KernelReport*> wanted = KernelsToList();
  v1::CreateJobRequest request;
  for (const Side* side : {&before_, &after_}) {
    // It has no inputs once they have expired.
    for (int i = 0; i < std::min(side->request.inputs_size(), side->report.files_size()); ++i) {
      const v1::FileReport& file = side->report.files(i);
      v1::Input input = ForListing(side->request, i);
      input.mutable_options()->set_include_fix(fixable.contains(&file));
      for (const v1::KernelReport& kernel : file.kernels()) {
        if (wanted.contains(&kernel) || fixable.contains(&file))
          input.mutable_options()->add_kernels(GlobFor(kernel.name()));
      }
      if (!input.options().kernels().empty()) *request.add_inputs() = std::move(input);
    }
  }
  // The fix is for what this change brought in.
  const v1::Severity fail_on = after_.request.options().fail_on();
  request.mutable_options()->set_fail_on(fail_on);
  for (size_t i = 0; i < pairs_.size(); ++i) {
    if (!fixable.contains(pairs_[i].after.file)) continue;
    for (const v1::FindingChange& entry : comparison_.kernels(static_cast<int>(i)).findings()) {
      if (entry.state() != v1::FindingChange::FIXED && !Fails(entry, fail_on))
        Accept(pairs_[i].after.kernel->name(), entry.finding(), "it is not to be fixed here",
               *request.mutable_options());
    }
  }
  return request;
}

absl::StatusOr<std::vector<FileFix>> Assessment::ProposedFixes() const {
  std::map<std::string, formats::LineEdits> edits;
  for (const v1::FileReport& file : listed_.files()) {
    for (const v1::Fix::Edit& edit : file.fix().edits())
      edits[SourcePath(part_, file.name(), edit.file())][edit.line()] = edit.text();
  }
  std::map<std::string, std::string> blobs;
  for (const v1::Input& input : after_.request.inputs()) {
    if (edits.empty()) break;
    blobs[input.file().name()] = input.file().sha256();
    for (const v1::File& sibling : input.siblings())
      blobs[SourcePath(part_, input.file().name(), sibling.name())] = sibling.sha256();
  }
  std::vector<FileFix> fixes;
  for (const auto& [path, lines] : edits) {
    if (path.empty()) continue;
    WAVEGATE_ASSIGN_OR_RETURN(std::string text, ReadWhole(database_, blobs[path], limits::kSourceBytes));
    fixes.push_back({path, std::move(text), lines});
  }
  return fixes;
}

absl::StatusOr<v1::CreateJobRequest> Assessment::FixRequest() const {
  WAVEGATE_ASSIGN_OR_RETURN(const std::vector<FileFix> fixes, ProposedFixes());
  std::map<std::string, std::string> edited;
  for (const FileFix& fix : fixes) {
    store::BlobWriter writer(database_);
    WAVEGATE_RETURN_IF_ERROR(writer.Append(formats::ApplyEdits(fix.original, fix.edits)));
    WAVEGATE_ASSIGN_OR_RETURN(const v1::Blob blob, writer.Finish());
    edited[fix.path] = blob.sha256();
  }
  v1::CreateJobRequest request;
  if (edited.empty()) return request;
  *request.mutable_options() = after_.request.options();
  for (v1::Input input : after_.request.inputs()) {
    bool is_edited = false;
    const auto redirect = [&](const std::string& name, v1::File& file) {
      const auto found = edited.find(SourcePath(part_, input.file().name(), name));
      if (found == edited.end()) return;
      file.set_sha256(found->second);
      is_edited = true;
    };
    redirect("", *input.mutable_file());
    for (v1::File& sibling : *input.mutable_siblings()) redirect(sibling.name(), sibling);
    input.mutable_options()->set_include_listing(true);
    if (is_edited) *request.add_inputs() = std::move(input);
  }
  return request;
}

// By the test that `wavegate fix` applies, and with none of the edited files' new hazards left.
absl::StatusOr<bool> Assessment::FixHolds() const {
  if (part_.fix().id().empty()) return false;
  const absl::StatusOr<v1::Report> fixed = store::GetReport(database_, part_.fix().id());
  if (absl::IsFailedPrecondition(fixed.status())) return false;
  WAVEGATE_RETURN_IF_ERROR(fixed.status());
  std::set<std::string> names;
  for (const v1::FileReport& file : fixed->files()) names.insert(file.name());
  v1::Report unfixed;
  for (const v1::FileReport& file : after_.report.files()) {
    if (!names.contains(file.name())) continue;
    for (v1::KernelReport& kernel : *(*unfixed.add_files() = file).mutable_kernels()) {
      if (const v1::Listing* listing = ListingOf({&file, &kernel})) *kernel.mutable_listing() = *listing;
    }
  }
  const v1::CheckOptions& options = after_.request.options();
  const diff::Roots roots = {".", "."};
  return diff::IsImprovement(diff::Compare(Rejudge(unfixed, options, {}), *fixed, options, roots)) &&
         diff::Compare(before_.report, *fixed, options, roots).verdict() != v1::HAZARD;
}

absl::StatusOr<PartResult> Assessment::Result() const {
  PartResult result = {part_, comparison_};
  for (const auto& [urgency, index] : ByUrgency(comparison_)) {
    if (urgency == 0 || result.listings.size() == kKernelsWithEvidence) break;
    auto& [earlier, later] = result.listings[index];
    if (const v1::Listing* listing = ListingOf(pairs_[index].before)) earlier = *listing;
    if (const v1::Listing* listing = ListingOf(pairs_[index].after)) later = *listing;
  }
  WAVEGATE_ASSIGN_OR_RETURN(const bool holds, FixHolds());
  if (holds) {
    WAVEGATE_ASSIGN_OR_RETURN(result.fixes, ProposedFixes());
  }
  return result;
}

}  // namespace wavegate::github

#include "analyzers/verify/verifier.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analyzers/input/object/capture_file.h"
#include "analyzers/input/object/input.h"
#include "analyzers/input/object/program_builder.h"
#include "analyzers/static/waits/static_pass.h"
#include "analyzers/verify/capture_replay.h"
#include "analyzers/verify/description.h"
#include "analyzers/verify/identity.h"
#include "analyzers/verify/inspect/patterns.h"
#include "analyzers/verify/kernel_check.h"
#include "analyzers/verify/library_description.h"
#include "analyzers/verify/remedies.h"
#include "analyzers/verify/replay.h"
#include "analyzers/verify/settings.h"
#include "common/base/crypto.h"
#include "common/base/gaps.h"
#include "common/base/status_macros.h"

namespace wavegate::verify {
namespace {

using object::CodeObject;
using object::Kernel;

bool AsksForReplay(const v1::CheckOptions& options) {
  return options.only() == v1::REPLAY || !options.shapes().empty() || !options.replay().launch().empty() ||
         options.replay().grid() != 0;
}

class FileVerifier : public Verifier {
 public:
  FileVerifier(object::InputFile file, std::vector<object::InputFile> siblings, object::Input input,
               v1::CheckOptions options)
      : file_(std::move(file)),
        siblings_(std::move(siblings)),
        input_(std::move(input)),
        options_(std::move(options)) {}

  absl::Status SelectKernels();

  v1::FileReport DescribeFile() const override {
    v1::FileReport report;
    report.set_name(file_.name);
    report.set_sha256(FileSha256());
    for (const std::string& note : input_.notes()) report.add_notes(note);
    return report;
  }

  size_t kernel_count() const override { return selected_.size() + input_.unread().size(); }

  v1::KernelReport DescribeKernel(size_t index) const override {
    if (IsUnread(index)) return DescribeUnread(index);
    const CodeObject& code_object = input_.code_objects()[selected_[index].code_object];
    v1::KernelReport report;
    report.set_name(code_object.kernels[selected_[index].kernel].name);
    report.set_demangled_name(Demangled(report.name()));
    report.set_arch(code_object.target.Name());
    return report;
  }

  v1::KernelReport Verify(size_t index, int threads, const Interim& before_replay) override {
    v1::KernelReport report = DescribeKernel(index);
    if (IsUnread(index)) {
      AddGap(finding::Cause::kNotChecked,
             "wavegate does not support this code; leave it out by naming another target with --arch",
             report);
      return report;
    }
    absl::Status status = input_.Load(selected_[index].code_object);
    const CodeObject& code_object = input_.code_objects()[selected_[index].code_object];
    if (status.ok())
      status =
          Analyze(code_object, code_object.kernels[selected_[index].kernel], threads, before_replay, report);
    if (!status.ok()) AddGap(finding::Cause::kNotChecked, std::string(status.message()), report);
    return report;
  }

  v1::Listing List(size_t index) override {
    if (IsUnread(index) || !input_.Load(selected_[index].code_object).ok()) return {};
    const CodeObject& code_object = input_.code_objects()[selected_[index].code_object];
    const Kernel& kernel = code_object.kernels[selected_[index].kernel];
    return ListCode(code_object, kernel, programs_.Build(code_object, kernel));
  }

  v1::KernelIdentity Identify(size_t index) override;
  v1::KnownKernel Move(size_t index, v1::KnownKernel known) override;
  v1::RepairReply Repair(const v1::RepairRequest& request) override;

 private:
  struct Selection {
    size_t code_object;
    size_t kernel;
  };

  // After the kernels comes one entry for each kind of code that could not be read.
  bool IsUnread(size_t index) const { return index >= selected_.size(); }
  v1::KernelReport DescribeUnread(size_t index) const {
    const std::string& what =
        std::next(input_.unread().begin(), static_cast<int>(index - selected_.size()))->first;
    v1::KernelReport report;
    report.set_name("the code for " + what);
    if (what.starts_with("gfx")) report.set_arch(what);
    return report;
  }

  const std::string& FileSha256() const {
    if (file_sha256_.empty()) file_sha256_ = Sha256::Of(file_.bytes);
    return file_sha256_;
  }

  std::vector<LaunchedWorkgroup> Workgroups(const CodeObject& code_object, const Kernel& kernel) {
    return replayer_ ? replayer_->Workgroups(code_object, kernel) : std::vector<LaunchedWorkgroup>();
  }

  repair::Checks ChecksFor(const CodeObject& code_object, const Kernel& kernel);
  absl::Status Analyze(const CodeObject& code_object, const Kernel& kernel, int threads,
                       const Interim& before_replay, v1::KernelReport& report);
  KernelReplays Replay(const CodeObject& code_object, const Kernel& kernel, const isa::Program& program,
                       int threads, const std::function<void()>& before_first_run);

  object::InputFile file_;
  mutable std::string file_sha256_;
  std::vector<object::InputFile> siblings_;
  object::Input input_;
  v1::CheckOptions options_;
  std::vector<Selection> selected_;
  object::ProgramBuilder programs_;
  std::unique_ptr<Replayer> replayer_;  // Null if the options leave it nothing to do.
};

absl::Status FileVerifier::SelectKernels() {
  const std::span<const CodeObject> code_objects = input_.code_objects();
  std::vector<object::InputFile> captures = {file_};
  if (!object::IsCapture(file_.bytes)) captures = siblings_;
  std::erase_if(captures, [](const object::InputFile& file) { return !object::IsCapture(file.bytes); });
  if (!captures.empty()) {
    WAVEGATE_ASSIGN_OR_RETURN(replayer_, ReplayerOfCaptures(captures, options_));
  } else if (options_.only() != v1::STATIC || !options_.solutions().empty() || options_.has_inspect() ||
             !options_.replay().launch().empty()) {
    auto replayer = Replayer::Create(code_objects, siblings_, options_);
    if (!replayer.ok()) return replayer.status();
    replayer_ = *std::move(replayer);
  }
  for (size_t i = 0; i < code_objects.size(); ++i) {
    for (size_t k = 0; k < code_objects[i].kernels.size(); ++k) {
      const Kernel& kernel = code_objects[i].kernels[k];
      if (MatchesGlobs(kernel, options_) &&
          (replayer_ == nullptr || replayer_->Selects(code_objects[i], kernel))) {
        selected_.push_back({.code_object = i, .kernel = k});
      }
    }
  }
  if (!selected_.empty()) return absl::OkStatus();
  if (!captures.empty() && options_.kernels().empty())
    return absl::NotFoundError("it has no kernel that a capture launches, for the capture's target");
  std::vector<std::string> filters;
  for (const std::string& glob : options_.kernels()) filters.push_back("--kernel '" + glob + "'");
  for (const uint32_t solution : options_.solutions())
    filters.push_back(absl::StrCat("--solution ", solution));
  return absl::NotFoundError(absl::StrCat("no kernel matches ", absl::StrJoin(filters, " "),
                                          "; the file's first kernel is ", code_objects[0].kernels[0].name));
}

absl::Status FileVerifier::Analyze(const CodeObject& code_object, const Kernel& kernel, int threads,
                                   const Interim& before_replay, v1::KernelReport& report) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::unique_ptr<KernelCheck> check,
                            KernelCheck::Start(code_object, kernel, programs_, options_, report));
  if (options_.has_inspect() || !options_.solutions().empty()) {
    for (const uint32_t solution : replayer_->Solutions(kernel))
      report.mutable_profile()->add_solutions(solution);
  }
  check->RunStatic([&] { return Workgroups(code_object, kernel); }, report);
  KernelReplays replays;
  if (options_.only() != v1::STATIC) {
    replays = Replay(code_object, kernel, check->program(), threads, [&] {
      v1::KernelReport so_far = report;
      check->Write({}, so_far);
      before_replay(std::move(so_far));
    });
  }
  check->Write(std::move(replays), report);
  return absl::OkStatus();
}

KernelReplays FileVerifier::Replay(const CodeObject& code_object, const Kernel& kernel,
                                   const isa::Program& program, int threads,
                                   const std::function<void()>& before_first_run) {
  KernelReplays replays = {.notes = {"a snippet or listing has no kernel descriptor, so it cannot be "
                                     "replayed; for that, give the code object or the whole source"}};
  if (kernel.has_descriptor)
    replays = replayer_->Replay(code_object, kernel, program, threads, before_first_run);
  // A replay that was asked for and did not run must not pass for a clean one.
  const bool is_missed = kernel.has_descriptor ? options_.only() == v1::REPLAY : AsksForReplay(options_);
  if (is_missed && replays.rows.empty() && replays.gaps.empty())
    replays.gaps.push_back({finding::Cause::kNotReplayed, "no replay ran; the notes say how to ask for one"});
  return replays;
}

v1::KernelIdentity FileVerifier::Identify(size_t index) {
  if (IsUnread(index)) return {};
  const Selection selection = selected_[index];
  v1::KernelIdentity identity;
  if (!input_.Load(selection.code_object).ok()) return identity;
  const CodeObject& code_object = input_.code_objects()[selection.code_object];
  const Kernel& kernel = code_object.kernels[selection.kernel];
  if (!CheckKernelSize(kernel, options_).ok()) return identity;
  if ((replayer_ == nullptr || replayer_->RunsAlone(kernel)) &&
      StandsAlone(kernel, programs_.Build(code_object, kernel))) {
    identity.set_digest(KernelDigest(code_object, kernel));
    identity.set_address(code_object.PrintedAddress(kernel.address));
  } else {
    identity.set_digest(
        Sha256::Of(absl::StrCat(FileSha256(), " ", selection.code_object, " ", selection.kernel)));
  }
  return identity;
}

v1::KnownKernel FileVerifier::Move(size_t index, v1::KnownKernel known) {
  v1::KernelReport& report = *known.mutable_report();
  report.clear_listing();
  const std::vector<v1::Location*> locations = LocationsIn(report);
  if (locations.empty() && !options_.include_listing()) return known;
  if (!input_.Load(selected_[index].code_object).ok()) return {};
  const CodeObject& code_object = input_.code_objects()[selected_[index].code_object];
  const Kernel& kernel = code_object.kernels[selected_[index].kernel];
  const isa::Program program = programs_.Build(code_object, kernel);
  if (!Relocate(locations, known.address(), kernel, {code_object, program})) return {};
  if (options_.include_listing() && report.has_resources())
    *report.mutable_listing() = ListCode(code_object, kernel, program);
  return known;
}

repair::Checks FileVerifier::ChecksFor(const CodeObject& code_object, const Kernel& kernel) {
  repair::Checks checks = {.options = ToStaticOptions(options_, kernel)};
  if (!kernel.is_whole) return checks;
  checks.lds = [this, &kernel, launches = Workgroups(code_object, kernel)](const cfg::Graph& graph) {
    LdsCheck lds(kernel, graph);
    finding::Findings found;
    if (lds.HasAccesses()) found.findings = lds.Run(options_, launches);
    if (std::optional<finding::Gap> gap = lds.Gap(Executions())) found.gaps.push_back(*std::move(gap));
    return found;
  };
  return checks;
}

v1::RepairReply FileVerifier::Repair(const v1::RepairRequest& request) {
  v1::RepairReply reply;
  repair::Job job = {
      .file = file_, .siblings = siblings_, .open_options = *ToOpenOptions(options_), .aim = AimOf(request)};
  for (const v1::RepairRequest::Kernel& wish : request.kernels()) {
    if (IsUnread(wish.index())) continue;
    const Selection selection = selected_[wish.index()];
    if (!input_.Load(selection.code_object).ok()) continue;
    const CodeObject& code_object = input_.code_objects()[selection.code_object];
    const Kernel& kernel = code_object.kernels[selection.kernel];
    const isa::Program program = programs_.Build(code_object, kernel);
    const cfg::Graph graph = cfg::BuildGraph(program, /*is_snippet=*/!kernel.has_descriptor);
    KernelRepair repair(request, wish, graph, ChecksFor(code_object, kernel));
    job.kernels[selection.kernel] = repair.checks();
    if (!input_.is_assembly()) repair.AddPlacements({code_object, program}, reply);
  }
  if (input_.is_assembly()) AddEdits(job, reply);
  return reply;
}

absl::Status CheckWorkgroup(const v1::ReplayOptions& options) {
  const auto [x, y, z] = BlockOf(options);
  if (static_cast<double>(x) * y * z > 1024 || (x == 0 && y * z > 1)) {
    return absl::InvalidArgumentError("a workgroup must have from 1 to 1024 work-items");
  }
  if (!options.launch().empty() && (x != 0 || options.has_dynamic_lds_bytes())) {
    return absl::InvalidArgumentError(
        "a launch file gives the workgroup and its LDS, so it takes no --block or --dynamic-lds");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Verifier>> OpenFile(object::InputFile file,
                                                   std::vector<object::InputFile> siblings,
                                                   const v1::CheckOptions& options) {
  if (absl::Status status = inspect::CheckPatterns(options.inspect()); !status.ok()) return status;
  WAVEGATE_RETURN_IF_ERROR(CheckWorkgroup(options.replay()));
  const absl::StatusOr<object::OpenOptions> open_options = ToOpenOptions(options);
  if (!open_options.ok()) return open_options.status();
  // A search for a solution passes over most files, and need not unpack them.
  if (!options.solutions().empty()) WAVEGATE_RETURN_IF_ERROR(SelectSolutions(siblings, options).status());
  absl::StatusOr<object::Input> input = object::Input::Open(file, siblings, *open_options);
  if (!input.ok()) return input.status();
  auto verifier =
      std::make_unique<FileVerifier>(std::move(file), std::move(siblings), *std::move(input), options);
  if (absl::Status status = verifier->SelectKernels(); !status.ok()) return status;
  return verifier;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Verifier>> Verifier::Open(object::InputFile file,
                                                         std::vector<object::InputFile> siblings,
                                                         const v1::CheckOptions& options) {
  absl::StatusOr<std::unique_ptr<Verifier>> verifier =
      OpenFile(std::move(file), std::move(siblings), options);
  if (verifier.ok()) return verifier;
  const bool is_skipped = options.skip_other_targets() && absl::IsFailedPrecondition(verifier.status());
  return absl::Status(is_skipped ? absl::StatusCode::kNotFound : verifier.status().code(),
                      verifier.status().message());
}

}  // namespace wavegate::verify

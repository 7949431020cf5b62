#include "analyzers/verify/description.h"

#include "absl/strings/str_cat.h"
#include "analyzers/verify/inspect/listing.h"
#include "analyzers/verify/inspect/profile.h"
#include "analyzers/verify/inspect/resources.h"
#include "common/base/crypto.h"

namespace wavegate::verify {
namespace {

constexpr size_t kDigestDigits = 16;

std::string_view Bytes(const object::CodeObject& code_object, uint64_t address, uint64_t size) {
  return {reinterpret_cast<const char*>(code_object.image.data()) + address, size};
}

// For most kernels this is the hash of their bytes alone.
std::string CodeSha256(const object::CodeObject& code_object, const object::Kernel& kernel,
                       const isa::Program& program) {
  std::string more;
  const auto add_texts = [&](uint64_t address, uint64_t size) {
    for (const object::TextInstruction& text : code_object.TextIn(address, size))
      absl::StrAppend(&more, text.text, "\n");
  };
  add_texts(kernel.address, kernel.size);
  for (const object::Function& function : code_object.functions) {
    if (!program.IndexOf(function.address)) continue;
    more += Bytes(code_object, function.address, function.size);
    add_texts(function.address, function.size);
  }
  const std::string_view own = Bytes(code_object, kernel.address, kernel.size);
  return more.empty() ? Sha256::Of(own) : Sha256::Of(std::string(own) + more);
}

std::string LaunchDigest(const object::Kernel& kernel) {
  std::string all = kernel.descriptor_settings;
  for (const object::Argument& argument : kernel.arguments)
    absl::StrAppend(&all, argument.offset, " ", argument.size, " ", argument.value_kind, "\n");
  return Sha256::Of(all).substr(0, kDigestDigits);
}

inspect::Subject SubjectOf(const object::CodeObject& code_object, const object::Kernel& kernel,
                           const isa::Program& program) {
  return {code_object, kernel, program,
          [locator = Locator{code_object, program}](isa::InstructionIndex i) { return locator.At(i); }};
}

}  // namespace

void DescribeCode(const object::CodeObject& code_object, const object::Kernel& kernel,
                  const isa::Program& program, const v1::CheckOptions& options, v1::KernelReport& report) {
  const inspect::Subject subject = SubjectOf(code_object, kernel, program);
  report.set_code_sha256(CodeSha256(code_object, kernel, program));
  *report.mutable_resources() = inspect::MeasureResources(subject);
  if (kernel.has_descriptor) report.mutable_resources()->set_launch_digest(LaunchDigest(kernel));
  if (options.include_listing()) *report.mutable_listing() = inspect::MakeListing(subject);
  if (!options.has_inspect()) return;
  *report.mutable_profile() = inspect::MakeProfile(subject, report.resources(), options.inspect());
  for (const object::Argument& declared : kernel.arguments) {
    v1::Profile::Argument& argument = *report.mutable_profile()->add_arguments();
    argument.set_name(declared.name);
    argument.set_offset(declared.offset);
    argument.set_size(declared.size);
    argument.set_kind(declared.value_kind);
    argument.set_type(declared.value_type);
  }
}

v1::Listing ListCode(const object::CodeObject& code_object, const object::Kernel& kernel,
                     const isa::Program& program) {
  return inspect::MakeListing(SubjectOf(code_object, kernel, program));
}

void AddTraffic(const Locator& locator, std::span<const races::Traffic> traffic, v1::KernelReport& report) {
  if (traffic.empty()) return;
  report.add_notes(
      absl::StrCat("bank conflicts are counted for ", locator.program.target.has().lds_banks,
                   " banks of 4 bytes, which serve consecutive lanes; lanes on one word share it"));
  for (isa::InstructionIndex i = 0; i < traffic.size(); ++i) {
    if (traffic[i].executions == 0) continue;
    v1::Traffic& out = *report.mutable_profile()->add_traffic();
    *out.mutable_at() = locator.At(i);
    out.set_executions(traffic[i].executions);
    out.set_bytes(traffic[i].bytes);
    out.set_bank_conflicts(traffic[i].bank_conflicts);
  }
}

}  // namespace wavegate::verify

#include "analyzers/input/object/input.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analyzers/input/object/bundle.h"
#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/elf_loader.h"
#include "analyzers/input/object/identify.h"
#include "analyzers/input/object/listing.h"
#include "analyzers/input/object/refusals.h"
#include "analyzers/input/object/source.h"

namespace wavegate::object {
namespace {

// Frees what Input::Load brings back.
void Unload(CodeObject& object) {
  object = {.target = object.target, .kernels = std::move(object.kernels)};
  for (Kernel& kernel : object.kernels) {
    kernel.arguments = std::vector<Argument>();
    kernel.custom_config.clear();
  }
}

std::string Join(const std::map<std::string, int>& counts) {
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& count) { *out += count.first; });
}

}  // namespace

struct Input::Unpacked {
  std::string_view bundle;
  std::vector<BundleEntry> entries;
};

// Counts the code objects of a container that go unchecked, by target.
class Input::Census {
 public:
  void AddUnsupported(const std::string& what) { ++unsupported_[what]; }
  void AddUnselected(const std::string& target) { ++unselected_[target]; }

  std::vector<std::string> Notes() const {
    std::vector<std::string> notes;
    notes.reserve(unsupported_.size() + 1);
    for (const auto& [what, count] : unsupported_) {
      notes.push_back(absl::StrCat("not checked: ", count, count == 1 ? " code object" : " code objects",
                                   " for ", what, ", which wavegate does not support"));
    }
    if (!unselected_.empty()) notes.push_back("not checked, as --arch leaves them out: " + Join(unselected_));
    return notes;
  }

  // Why a container in which nothing was selected is refused. OK if it simply holds no code.
  absl::Status Refusal(const std::optional<isa::Target>& arch) const {
    std::map<std::string, int> all = unsupported_;
    all.insert(unselected_.begin(), unselected_.end());
    if (all.empty()) return absl::OkStatus();
    return arch && !unselected_.empty() ? ArchConflict(Join(all), *arch) : Unsupported(Join(all));
  }

  bool any_selected = false;

 private:
  std::map<std::string, int> unsupported_;
  std::map<std::string, int> unselected_;
};

absl::StatusOr<Input> Input::Open(const InputFile& file, std::span<const InputFile> siblings,
                                  const OpenOptions& options) {
  Input input(options);
  absl::Status status = options.file_bytes.Check(file.bytes.size(), "bytes in a file");
  if (status.ok()) status = input.OpenFormat(file, siblings);
  if (!status.ok()) return status;
  if (input.code_objects_.empty()) return absl::NotFoundError("the file holds no GPU kernel");
  if (input.code_objects_.size() == 1) input.unpacked_.reset();
  return input;
}

absl::Status Input::OpenFormat(const InputFile& file, std::span<const InputFile> siblings) {
  const absl::StatusOr<Format> format = Identify(file.bytes);
  if (!format.ok()) return format.status();
  switch (*format) {
    case Format::kCodeObject:
      return OpenCodeObject(file.bytes);
    case Format::kBundle:
      return OpenBundles(file.bytes);
    case Format::kHostElf:
      return OpenHost(file.bytes);
    case Format::kListing:
      return Add(LoadListing(file.bytes, options_));
    case Format::kAssembly:
      break;
  }
  if (absl::Status status = options_.source_bytes.Check(file.bytes.size(), "bytes of source"); !status.ok()) {
    return status;
  }
  is_assembly_ = true;
  return Add(LoadSource(file, siblings, options_));
}

absl::Status Input::OpenCodeObject(std::string_view elf) {
  const absl::StatusOr<isa::Target> target = ElfTarget(elf);
  if (absl::IsUnimplemented(target.status())) return Unsupported(std::string(target.status().message()));
  if (!target.ok()) return target.status();
  if (options_.arch && !target->CompatibleWith(*options_.arch))
    return ArchConflict(target->Name(), *options_.arch);
  return Add(LoadElf({.view = elf}, options_, BareCode::kIgnore));
}

absl::Status Input::OpenHost(std::string_view elf) {
  const absl::StatusOr<std::string_view> bundles = FindFatBinary(elf);
  if (!bundles.ok()) return bundles.status();
  return OpenBundles(*bundles);
}

absl::Status Input::OpenBundles(std::string_view bytes) {
  const absl::StatusOr<std::vector<std::string_view>> bundles = SplitBundles(bytes);
  if (!bundles.ok()) return bundles.status();
  Census census;
  for (const std::string_view bundle : *bundles) {
    absl::Status status = Unpack(bundle);
    for (size_t entry = 0; status.ok() && entry < unpacked_->entries.size(); ++entry) {
      status = OpenEntry({.bundle = bundle, .entry = entry}, census);
    }
    if (!status.ok()) return status;
  }
  notes_ = census.Notes();
  return census.any_selected ? absl::OkStatus() : census.Refusal(options_.arch);
}

absl::Status Input::OpenEntry(const Origin& origin, Census& census) {
  const BundleEntry& entry = unpacked_->entries[origin.entry];
  const std::string id(isa::TargetIdIn(entry.id));
  if (!entry.bytes.view.starts_with(llvm::ELF::ElfMagic)) {
    census.AddUnsupported((id.empty() ? entry.id : id) + " in a form other than machine code");
    return absl::OkStatus();
  }
  const absl::StatusOr<isa::Target> target = ElfTarget(entry.bytes.view);
  if (absl::IsUnimplemented(target.status())) {
    const absl::StatusOr<isa::Target> named = isa::ParseTarget(id);
    const bool known_processor = id.empty() || (named.ok() && named->processor->elf_machine != 0);
    census.AddUnsupported(known_processor ? std::string(target.status().message()) : id);
    return absl::OkStatus();
  }
  if (!target.ok()) return target.status();
  if (options_.arch && !target->CompatibleWith(*options_.arch)) {
    census.AddUnselected(target->Name());
    return absl::OkStatus();
  }
  census.any_selected = true;
  return Add(LoadElf(entry.bytes, options_, BareCode::kIgnore), origin);
}

absl::Status Input::Unpack(std::string_view bundle) {
  if (unpacked_ != nullptr && unpacked_->bundle.data() == bundle.data()) return absl::OkStatus();
  unpacked_.reset();
  absl::StatusOr<std::vector<BundleEntry>> entries = ReadBundle(bundle, options_.unpacked_bytes);
  if (!entries.ok()) return entries.status();
  unpacked_ = std::make_shared<Unpacked>(Unpacked{.bundle = bundle, .entries = *std::move(entries)});
  return absl::OkStatus();
}

absl::Status Input::Add(absl::StatusOr<CodeObject> object, const Origin& origin) {
  if (!object.ok() || object->kernels.empty()) return object.status();
  if (loaded_) Unload(code_objects_[*loaded_]);
  loaded_ = code_objects_.size();
  code_objects_.push_back(*std::move(object));
  origins_.push_back(origin);
  return absl::OkStatus();
}

absl::Status Input::Load(size_t index) {
  if (loaded_ == index) return absl::OkStatus();
  if (loaded_) Unload(code_objects_[*loaded_]);
  loaded_.reset();
  const Origin& origin = origins_[index];
  if (absl::Status status = Unpack(origin.bundle); !status.ok()) return status;
  absl::StatusOr<CodeObject> object =
      LoadElf(unpacked_->entries[origin.entry].bytes, options_, BareCode::kIgnore);
  if (!object.ok()) return object.status();
  code_objects_[index] = *std::move(object);
  loaded_ = index;
  return absl::OkStatus();
}

absl::StatusOr<CodeObject> LoadCodeObject(const InputFile& file, const OpenOptions& options) {
  absl::StatusOr<Input> input = Input::Open(file, {}, options);
  if (!input.ok()) return input.status();
  if (absl::Status status = input->Load(0); !status.ok()) return status;
  return input->code_objects().front();
}

}  // namespace wavegate::object

#include "analyzers/input/object/input.h"

#include <map>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analyzers/input/object/bundle.h"
#include "analyzers/input/object/capture_file.h"
#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/elf_loader.h"
#include "analyzers/input/object/identify.h"
#include "analyzers/input/object/kpack.h"
#include "analyzers/input/object/listing.h"
#include "analyzers/input/object/refusals.h"
#include "analyzers/input/object/source.h"
#include "common/base/status_macros.h"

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

struct Input::Pack {
  std::variant<std::string_view, KpackMember> stored;
};

struct Input::Unpacked {
  std::shared_ptr<const Pack> pack;
  std::vector<BundleEntry> entries;
};

// Counts the code objects of a container that go unchecked, by target.
class Input::Census {
 public:
  void AddUnsupported(const std::string& what) { ++unsupported_[what]; }
  // Such as SPIR-V, which gets its waits from a later compiler.
  void AddUncompiled(const std::string& id) { ++uncompiled_[id + " in a form other than machine code"]; }
  void AddUnselected(const std::string& target) { ++unselected_[target]; }

  // --arch names a supported target, so it leaves out the others.
  std::map<std::string, int> Unread(bool has_arch) const {
    return has_arch ? std::map<std::string, int>() : unsupported_;
  }

  std::vector<std::string> Notes(bool has_arch) const {
    std::map<std::string, int> passed_over = uncompiled_;
    if (has_arch) passed_over.insert(unsupported_.begin(), unsupported_.end());
    std::vector<std::string> notes;
    notes.reserve(passed_over.size() + 1);
    for (const auto& [what, count] : passed_over) {
      notes.push_back(absl::StrCat("not checked: ", count, count == 1 ? " code object" : " code objects",
                                   " for ", what, ", which wavegate does not support"));
    }
    if (!unselected_.empty()) notes.push_back("not checked, as --arch leaves them out: " + Join(unselected_));
    return notes;
  }

  // Why a container in which nothing was selected is refused. OK if it simply holds no code.
  absl::Status Refusal(const std::optional<isa::Target>& arch) const {
    std::map<std::string, int> all = unsupported_;
    all.insert(uncompiled_.begin(), uncompiled_.end());
    all.insert(unselected_.begin(), unselected_.end());
    if (all.empty()) return absl::OkStatus();
    return arch && !unselected_.empty() ? ArchConflict(Join(all), *arch) : Unsupported(Join(all));
  }

  bool any_selected = false;

 private:
  std::map<std::string, int> unsupported_;
  std::map<std::string, int> uncompiled_;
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
    case Format::kKpack:
      return OpenArchives({&file, 1}, std::nullopt);
    case Format::kCapture: {
      WAVEGATE_ASSIGN_OR_RETURN(std::string code, CapturedCode(file.bytes, options_.unpacked_bytes));
      captured_code_ = std::make_shared<const std::string>(std::move(code));
      return OpenCodeObject(*captured_code_);
    }
    case Format::kHostElf:
      return OpenHost(file.bytes, siblings);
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

absl::Status Input::OpenHost(std::string_view elf, std::span<const InputFile> siblings) {
  WAVEGATE_ASSIGN_OR_RETURN(const std::optional<KpackReference> reference, FindKpackReference(elf));
  if (reference) {
    if (std::ranges::any_of(siblings, IsKpack, &InputFile::bytes))
      return OpenArchives(siblings, reference->binary);
    return absl::InvalidArgumentError("the GPU code of this library is in " +
                                      absl::StrJoin(reference->search_paths, " or ") +
                                      ", which was not found; put the archive there, or check it by itself");
  }
  const absl::StatusOr<std::string_view> bundles = FindFatBinary(elf);
  if (!bundles.ok()) return bundles.status();
  return OpenBundles(*bundles);
}

absl::Status Input::OpenBundles(std::string_view bytes) {
  const absl::StatusOr<std::vector<std::string_view>> bundles = SplitBundles(bytes);
  if (!bundles.ok()) return bundles.status();
  std::vector<Pack> packs;
  for (const std::string_view bundle : *bundles) packs.push_back({bundle});
  return OpenPacks(packs);
}

// With `binary`, only the code that was taken out of it.
absl::Status Input::OpenArchives(std::span<const InputFile> archives,
                                 const std::optional<std::string>& binary) {
  std::vector<Pack> packs;
  for (const InputFile& archive : archives) {
    if (!IsKpack(archive.bytes)) continue;
    WAVEGATE_ASSIGN_OR_RETURN(std::vector<KpackMember> members, ListKpack(archive.bytes));
    for (KpackMember& member : members) {
      if (!binary || member.binary == *binary) packs.push_back({std::move(member)});
    }
  }
  if (!binary || !packs.empty()) return OpenPacks(packs);
  return absl::InvalidArgumentError("the .kpack archives that this library points to hold no code for " +
                                    *binary + "; use those that were built with it");
}

absl::Status Input::OpenPacks(std::span<const Pack> packs) {
  Census census;
  for (const Pack& each : packs) {
    const auto pack = std::make_shared<const Pack>(each);
    WAVEGATE_RETURN_IF_ERROR(Unpack(pack));
    for (size_t entry = 0; entry < unpacked_->entries.size(); ++entry)
      WAVEGATE_RETURN_IF_ERROR(OpenEntry({pack, entry}, census));
  }
  notes_ = census.Notes(options_.arch.has_value());
  unread_ = census.Unread(options_.arch.has_value());
  return census.any_selected ? absl::OkStatus() : census.Refusal(options_.arch);
}

absl::Status Input::OpenEntry(const Origin& origin, Census& census) {
  const BundleEntry& entry = unpacked_->entries[origin.entry];
  const std::string id(isa::TargetIdIn(entry.id));
  if (!entry.bytes.view.starts_with(llvm::ELF::ElfMagic)) {
    census.AddUncompiled(id.empty() ? entry.id : id);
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

absl::Status Input::Unpack(const std::shared_ptr<const Pack>& pack) {
  if (unpacked_ != nullptr && unpacked_->pack == pack) return absl::OkStatus();
  unpacked_.reset();
  const auto* member = std::get_if<KpackMember>(&pack->stored);
  WAVEGATE_ASSIGN_OR_RETURN(
      std::vector<BundleEntry> entries,
      member != nullptr ? ReadKpackMember(*member, options_.unpacked_bytes)
                        : ReadBundle(std::get<std::string_view>(pack->stored), options_.unpacked_bytes));
  unpacked_ = std::make_shared<Unpacked>(Unpacked{pack, std::move(entries)});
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
  if (absl::Status status = Unpack(origin.pack); !status.ok()) return status;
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

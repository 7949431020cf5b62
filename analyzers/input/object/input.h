// Opens a file of any supported kind. docs/inputs.md lists the kinds.
//
//   absl::StatusOr<object::Input> input = object::Input::Open(file, siblings, options);
//   for (size_t i = 0; i < input->code_objects().size(); ++i) {
//     if (input->Load(i).ok()) Use(input->code_objects()[i]);
//   }
//
// Not thread-safe. It parses untrusted bytes with LLVM, so it belongs in the sandboxed engine.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/input/object/options.h"

namespace wavegate::object {

class Input {
 public:
  // `siblings` serve .include and a split library. Their bytes and those of `file` must outlive the Input and
  // its code objects. Bad input is InvalidArgument, input past a limit is ResourceExhausted, and a sound file
  // with no kernel is NotFound. The messages do not name the file.
  static absl::StatusOr<Input> Open(const InputFile& file, std::span<const InputFile> siblings,
                                    const OpenOptions& options);

  // Those that have a kernel and that `arch` selects, in file order. Their addresses never change.
  // So that a large library fits in memory, only one is loaded at a time, at first the last. The others
  // have their target and their kernels' names, extents and descriptors.
  std::span<const CodeObject> code_objects() const { return code_objects_; }
  absl::Status Load(size_t index);

  bool is_assembly() const { return is_assembly_; }

  // What was passed over, and why.
  const std::vector<std::string>& notes() const { return notes_; }
  // How many code objects should have been read and could not be, by what they are built for.
  const std::map<std::string, int>& unread() const { return unread_; }

 private:
  class Census;
  // What is unpacked at once: an offload bundle, or a member of an archive.
  struct Pack;
  // Where a code object stands in a container.
  struct Origin {
    std::shared_ptr<const Pack> pack;
    size_t entry;
  };
  struct Unpacked;

  explicit Input(OpenOptions options) : options_(std::move(options)) {}
  absl::Status OpenFormat(const InputFile& file, std::span<const InputFile> siblings);
  absl::Status OpenCodeObject(std::string_view elf);
  absl::Status OpenHost(std::string_view elf, std::span<const InputFile> siblings);
  absl::Status OpenBundles(std::string_view bytes);
  absl::Status OpenArchives(std::span<const InputFile> archives, const std::optional<std::string>& binary);
  absl::Status OpenPacks(std::span<const Pack> packs);
  absl::Status OpenEntry(const Origin& origin, Census& census);
  absl::Status Unpack(const std::shared_ptr<const Pack>& pack);
  absl::Status Add(absl::StatusOr<CodeObject> object, const Origin& origin = {});

  OpenOptions options_;
  std::vector<CodeObject> code_objects_;
  std::vector<Origin> origins_;
  std::optional<size_t> loaded_;
  std::shared_ptr<const Unpacked> unpacked_;  // The bundle that was read last.
  std::vector<std::string> notes_;
  std::map<std::string, int> unread_;
  std::shared_ptr<const std::string> captured_code_;
  bool is_assembly_ = false;
};

// The first code object of a file, loaded. For callers that expect no other.
absl::StatusOr<CodeObject> LoadCodeObject(const InputFile& file, const OpenOptions& options = {});

}  // namespace wavegate::object

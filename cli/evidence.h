// The evidence bundle of a diff. docs/diff.md lists its files.
//
// It is built beside its destination and moved there when it is whole.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "cli/reproduction.h"
#include "cli/scratch_folder.h"
#include "common/diff/compare.h"

namespace wavegate::cli {

class Evidence {
 public:
  // Refuses a directory that holds anything.
  static absl::StatusOr<std::unique_ptr<Evidence>> Start(const std::filesystem::path& destination);

  // Whether one of so many pairs deserves files of its own.
  static bool Covers(const diff::KernelPair& pair, size_t pairs);

  // A failure here is returned by Finish.
  void AddKernel(const diff::KernelPair& pair, const diff::Listings& listings);

  absl::Status Finish(const v1::Comparison& comparison, const DiffRun& run);

 private:
  void AddVersion(const std::filesystem::path& folder, const diff::KernelVersion& version,
                  const v1::Listing* listing);
  void Write(const std::filesystem::path& name, const std::string& bytes);
  absl::Status Publish() const;

  std::filesystem::path destination_;
  std::unique_ptr<ScratchFolder> scratch_;
  std::filesystem::path root_;
  size_t kernels_ = 0;
  absl::Status status_;
};

}  // namespace wavegate::cli

#include "workers/lease/downloads.h"

#include <fstream>
#include <set>

#include "common/base/status_macros.h"
#include "common/base/unnamed_file.h"
#include "workers/lease/own_fault.h"

namespace wavegate::lease {

absl::StatusOr<runner::Input> Downloads::Fetch(const v1::Input& input, const std::stop_token& stop) {
  std::set<std::string> needed = {input.file().sha256()};
  for (const v1::File& sibling : input.siblings()) needed.insert(sibling.sha256());
  std::erase_if(files_, [&](const auto& file) { return !needed.contains(file.first); });

  runner::Input fetched;
  WAVEGATE_ASSIGN_OR_RETURN(fetched.file, Fetch(input.file(), stop));
  for (const v1::File& sibling : input.siblings()) {
    WAVEGATE_ASSIGN_OR_RETURN(fetched.siblings.emplace_back(), Fetch(sibling, stop));
  }
  return fetched;
}

absl::StatusOr<runner::File> Downloads::Fetch(const v1::File& file, const std::stop_token& stop) {
  if (!files_.contains(file.sha256())) {
    absl::StatusOr<Descriptor> download = MakeUnnamedFile();
    if (!download.ok()) return AsOwnFault(download.status());
    std::ofstream bytes(download->path(), std::ios::binary);
    v1::DownloadBlobRequest request;
    request.set_sha256(file.sha256());
    WAVEGATE_RETURN_IF_ERROR(
        server_.Receive<v1::Chunk>(request, [&](const v1::Chunk& chunk) { bytes << chunk.data(); }, {stop}));
    if (!bytes.flush())
      return AsOwnFault(absl::InternalError("cannot store " + file.name() + " in $TMPDIR; is it full?"));
    files_[file.sha256()] = *std::move(download);
  }
  return runner::File{file.name(), files_[file.sha256()].path()};
}

}  // namespace wavegate::lease

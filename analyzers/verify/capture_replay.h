#pragma once

#include <memory>
#include <span>

#include "analyzers/verify/replay.h"

namespace wavegate::verify {

// Replays the launches that `wavegate run --capture` saved, with their own code or with another build of it.
absl::StatusOr<std::unique_ptr<Replayer>> ReplayerOfCaptures(std::span<const object::InputFile> captures,
                                                             const v1::CheckOptions& options);

}  // namespace wavegate::verify

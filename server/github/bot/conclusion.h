// The posts with which a run ends.
#pragma once

#include <optional>
#include <string>

#include "server/github/bot/context.h"

namespace wavegate::github {

struct Conclusion {
  // In the outbox, as part of the transaction that ends the run.
  void Queue(store::Session& sql, const std::string& subject, const bot::Run& run) const;

  std::optional<gh::CheckRun> check;
  std::optional<bot::Post::Comment> comment;
  std::optional<bot::Post::Review> review;
  std::optional<bot::Post::Gist> gist;
  std::string gist_key;
};

// Every job of the run has ended. A publication's gist has the run's subject for its key.
absl::StatusOr<Conclusion> Conclude(const Context& context, const std::string& subject, const bot::Run& run);

}  // namespace wavegate::github

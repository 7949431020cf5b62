// A repository's settings, which docs/bot.md describes.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::github {

inline constexpr char kConfigPath[] = ".wavegate.yaml";
inline constexpr size_t kMostConfigBytes = 256 << 10;

// For a repository without the file.
bot::Config DefaultConfig();

// A failure is InvalidArgument, and names the line.
absl::StatusOr<bot::Config> ParseConfig(const std::string& text);

// Replaces those of `selection`'s settings that `changes` has.
void Override(const bot::Selection& changes, bot::Selection& selection);

// The settings for the file at `path`.
bot::Selection SelectionFor(const bot::Config& config, const std::string& path);

// Whether it reads like "gfx942" or "gfx90a:xnack-". The engine knows which exist.
bool IsTarget(const std::string& text);

// Whether it can name a submission.
bool IsPlainName(const std::string& text);

}  // namespace wavegate::github

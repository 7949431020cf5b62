// What a run found, and the verdict that follows. Everything that the bot posts is worded from this.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/formats/patch.h"
#include "wavegate/v1/comparison.pb.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::github {

struct FileFix {
  std::string path;
  std::string original;
  formats::LineEdits edits;
};

struct PartResult {
  bot::Part part;
  v1::Comparison comparison;
  // By index among the comparison's kernels, for some of them. Either may be empty.
  std::map<int, std::pair<v1::Listing, v1::Listing>> listings;
  // Together they passed a fresh check.
  std::vector<FileFix> fixes;
};

struct Outcome {
  bot::Run run;
  std::vector<PartResult> parts;
  // Where the service's pages are, without a final slash.
  std::string service_url;
};

// Each outranks those above it.
enum class Standing : uint8_t { kNoChange, kClean, kWaiting, kInconclusive, kHazard };

Standing StandingOf(const Outcome& outcome);

// Such as "2 new hazards, 1 fixed".
std::string Headline(const Outcome& outcome);

// Why the change is not checked in full: the run's problems, refused files and inconclusive kernels.
std::vector<std::string> Doubts(const Outcome& outcome);

// How much a kernel needs a look. 0 is not at all.
int Urgency(const v1::KernelChange& change);

// The later version, or the earlier of one that was removed.
const v1::KernelChange::Side& LastSide(const v1::KernelChange& change);

struct News {
  const PartResult* part;
  const v1::KernelChange* kernel;
  const v1::Finding* finding;
  bool is_new;
};

// The findings that are new or fixed and not suppressed, each once: new ones first, and the gravest first.
std::vector<News> NewsOf(const Outcome& outcome);

// The path in the repository of a later file, or of one that it includes. Empty if it is not there.
std::string SourcePath(const bot::Part& part, const std::string& input, const std::string& included);

// The dashboard's page for the part.
std::string PageOf(const Outcome& outcome, const bot::Part& part);

// At most `most_bytes` of valid UTF-8, with the middle left out of a longer text.
std::string Clip(const std::string& text, size_t most_bytes);

}  // namespace wavegate::github

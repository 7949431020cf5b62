// The Markdown of the bot's comments. Users' text reaches it only through report::Page, which keeps it text.
#pragma once

#include <string>

#include "server/github/wording/outcome.h"

namespace wavegate::github {

// With room to spare, under GitHub's limit of 65,535, for a marker and a link to a gist.
inline constexpr size_t kMostCommentBytes = 64'000;

// For the comment and the check's summary. What does not fit is left out, and counted.
std::string DescribeOutcome(const Outcome& outcome);

// Goes at the end of such a comment. Empty unless `url` is safe in a link.
std::string GistLine(const std::string& url);

// The answer to a "!verify" that starts nothing. It mentions nobody.
std::string DescribeRefusal(const std::string& user, const std::string& reason);

// An HTML comment, which does not show.
std::string Marker(const std::string& name);

}  // namespace wavegate::github

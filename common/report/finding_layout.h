// One finding with its evidence.
#pragma once

#include <string>
#include <vector>

#include "common/report/causes.h"
#include "common/report/page.h"

namespace wavegate::report {

// "FILE:LINE: error: MESSAGE [KIND]". `state` may be empty, or qualify the severity, as "new" does.
void WriteHeading(const std::string& file, const v1::Finding& finding, const std::string& state, Page& page);

// The path from producer to consumer, with the edit drawn in. A brief one has only the two and the edit.
std::vector<Row> ExcerptRows(const v1::Finding& finding, bool is_brief);

// Its advice, and how many findings that removes if they are several. Empty if there is none.
std::string FixOf(const v1::Finding& finding, size_t findings);

// Who found it and how, down to its fingerprint.
std::vector<Fact> EvidenceFacts(const v1::Finding& finding);

// The first in full, and a line for each of the others.
void WriteGroup(const std::string& file, const Group& group, const std::string& state, Page& page);

// "FILE:LINE", or else the address.
std::string PlaceIn(const std::string& file, const v1::Location& at);

Text SeverityCell(v1::Severity severity, const std::string& state);

}  // namespace wavegate::report

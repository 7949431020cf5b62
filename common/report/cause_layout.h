// The causes of a report or of a comparison. `state` is empty, "new" or "fixed".
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/report/page.h"
#include "common/report/render.h"

namespace wavegate::report {

using Causes = google::protobuf::RepeatedPtrField<v1::Cause>;

// The heading, and a row for each cause.
std::vector<Row> CauseRows(const Causes& causes, const std::string& state);

// An example of each cause but the warnings. With many causes each is brief. `more` may be empty, or write
// what follows a whole example.
void WriteExamples(const Causes& causes, const std::string& state, const Style& style,
                   const std::function<void(const v1::Cause&)>& more, Page& page);

// The table, of the one cause if the style names one.
void WriteCauseTable(const Causes& causes, const std::string& state, const Style& style, Page& page);

// Such as "pa_bf16_*, mla_*".
std::string KernelsText(const v1::Cause& cause);

}  // namespace wavegate::report

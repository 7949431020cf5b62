// A branch's history as CSV that a spreadsheet opens as text and never as formulas.
#pragma once

#include <string>

#include "server/store/scope.h"
#include "wavegate/v1/history.pb.h"

namespace wavegate::store {

// Gives `write` the file in pieces, and holds no connection while it does.
absl::Status ExportHistory(Database& database, const Caller& caller, const v1::ExportHistoryRequest& request,
                           absl::FunctionRef<absl::Status(const std::string&)> write);

}  // namespace wavegate::store

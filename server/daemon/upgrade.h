#pragma once

#include "server/store/database.h"

namespace wavegate::server {

// Brings the schema and the data up to date. Errors are those of store::Migrate.
absl::Status UpgradeDatabase(store::Database& database);

}  // namespace wavegate::server

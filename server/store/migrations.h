#pragma once

#include "server/store/database.h"

namespace wavegate::store {

// Brings the schema up to date, all or nothing. Any number of servers may call it at once.
// FailedPrecondition if a newer wavegate has already migrated the database.
absl::Status Migrate(Database& database);

}  // namespace wavegate::store

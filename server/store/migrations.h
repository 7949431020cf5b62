#pragma once

#include "server/store/database.h"

namespace wavegate::store {

// Brings the schema up to date, all or nothing. Any number of servers may call it at once.
// FailedPrecondition if a newer wavegate has already migrated the database.
// `finish` then does what SQL cannot, in the same transaction. It gets the schema that the database had.
absl::Status Migrate(Database& database, absl::FunctionRef<void(Session&, int64_t)> finish);

}  // namespace wavegate::store

// Serves the dashboard: one page, whose scripts draw everything from the REST API, and a session cookie that
// stands in for the API's bearer token.
#pragma once

#include "server/api/http/listener.h"

namespace wavegate::store {
class Database;
}

namespace wavegate::dashboard {

// Passes on to `api` whatever is not the dashboard's own.
http::Response Handle(store::Database& database, http::Request& request, const http::Handler& api);

}  // namespace wavegate::dashboard

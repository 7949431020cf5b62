// Everything that is served over HTTP: the REST form of service.proto, its description, health and metrics.
#pragma once

#include "server/api/http/listener.h"
#include "server/service/service.h"

namespace wavegate::rest {

http::Response Handle(service::Service& service, http::Request& request);

}  // namespace wavegate::rest

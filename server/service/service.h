// Everything that the gRPC and HTTP listeners serve. Every call passes through Invoke, whatever its
// transport, to be authorised, counted and logged. It holds no state but the database's. Thread-safe.
#pragma once

#include <memory>
#include <string>

#include "server/api/call/call.h"
#include "server/service/policy.h"

namespace wavegate::github {
class Bot;
}
namespace wavegate::store {
class Database;
}

namespace wavegate::service {

// Every service of the API.
std::vector<const google::protobuf::ServiceDescriptor*> Services();

class Service : public server::Dispatcher {
 public:
  // The database must have been migrated. Threads start that take back lost tasks and remove expired data.
  static std::unique_ptr<Service> Start(store::Database& database, github::Bot& bot, const Policy& policy);

  virtual bool Ready() = 0;
  virtual std::string RenderMetrics() = 0;
  // Ends the calls that are waiting and stops being ready, so that the listeners can stop.
  virtual void Drain() = 0;
};

}  // namespace wavegate::service

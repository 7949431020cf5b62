// The GitHub bot, as the rest of a server sees it. It holds no state but the database's. Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/api/http/listener.h"
#include "server/github/bot/settings.h"

namespace wavegate::store {
class Database;
struct Caller;
}  // namespace wavegate::store
namespace wavegate::v1 {
class AttachJobRequest;
class PublishJobRequest;
}  // namespace wavegate::v1

namespace wavegate::github {

class Bot {
 public:
  // InvalidArgument if the settings cannot work. A bot without credentials does nothing but refuse.
  static absl::StatusOr<std::unique_ptr<Bot>> Create(store::Database& database, const Settings& settings,
                                                     const Quotas& quotas);
  virtual ~Bot() = default;

  // Starts its threads. Links lead to `own_url` unless the settings have a public one.
  virtual void Start(const std::string& own_url) = 0;

  // Nothing unless the request is for the webhook's path.
  virtual std::optional<http::Response> HandleWebhook(http::Request& request) = 0;

  // Errors are those that github.proto gives. Returns the pull request's page.
  virtual absl::StatusOr<std::string> Attach(const v1::AttachJobRequest& request,
                                             const store::Caller& caller) = 0;
  // Returns the key that store::FindGist takes.
  virtual absl::StatusOr<std::string> Publish(const v1::PublishJobRequest& request) = 0;
};

}  // namespace wavegate::github

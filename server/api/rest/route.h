// The REST routes that the methods declare in their rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/api/call/call.h"
#include "server/api/rest/target.h"

namespace wavegate::rest {

struct Route {
  // The parameters of the query and then of the path, if the path fits.
  std::optional<Parameters> Match(const Target& target) const;
  // The fields that the path names.
  std::vector<std::string> PathFields() const;

  // The body of the request, or of the response, is a file and not JSON.
  bool TakesFile() const;
  bool GivesFile() const;

  server::Method method;
  std::string verb;
  // A segment in braces names the field that it fills.
  std::string path;
};

const std::vector<Route>& Routes();

}  // namespace wavegate::rest

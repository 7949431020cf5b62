// Between messages and PostgreSQL's JSON, which saves a line of code for each field.
#pragma once

#include <google/protobuf/map.h>
#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "server/store/database.h"
#include "server/store/page.h"

namespace wavegate::store {

// Reads a row whose first column is the JSON form of the message.
template <typename Message>
absl::StatusOr<Message> FromJson(const Row& row) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;  // A newer server may share the database.
  Message message;
  const auto status = google::protobuf::util::JsonStringToMessage(row.Text(0), &message, options);
  if (!status.ok()) return absl::InternalError(absl::StrCat("a stored row is corrupt: ", status.ToString()));
  return message;
}

// Reads as many of `rows` as fit the page. Their second column is the page's key.
template <typename Message>
absl::Status TakePage(const Rows& rows, Page& page, google::protobuf::RepeatedPtrField<Message>& messages) {
  for (const Row& row : rows) {
    if (!page.Take(row.Integer(1), std::ssize(row.Text(0)))) break;
    WAVEGATE_ASSIGN_OR_RETURN(*messages.Add(), FromJson<Message>(row));
  }
  return absl::OkStatus();
}

// For a placeholder written as jsonb_object($1::text[]).
inline Parameter Labels(const google::protobuf::Map<std::string, std::string>& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.insert(pairs.end(), {key, value});
  return Array(pairs);
}

}  // namespace wavegate::store

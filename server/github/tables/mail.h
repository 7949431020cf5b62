// The bot's inbox of deliveries and its outbox of posts.
#pragma once

#include <optional>
#include <string>

#include "server/github/tables/lease.h"
#include "wavegate/v1/github_state.pb.h"

namespace wavegate::store {

struct Delivery {
  int64_t number = 0;
  std::string id;
  bot::Event event;
  int64_t failures = 0;
};

// False if a delivery with this id is stored already.
bool AddDelivery(Session& sql, const std::string& id, const bot::Event& event,
                 std::chrono::seconds delay = {});
bool HasDelivery(Session& sql, const std::string& id);
std::optional<Delivery> NextDelivery(Session& sql);
void PostponeDelivery(Session& sql, int64_t number, const Retry& retry);
void SettleDelivery(Session& sql, int64_t number);

struct Letter {
  int64_t number = 0;
  // Those of one subject are sent in order, and no subject holds up another.
  std::string subject;
  // If set, it is dropped unsent once that run has been superseded.
  std::string run;
  bot::Post post;
  int64_t failures = 0;
};

void AddPost(Session& sql, const Letter& letter);
// Drops what has been superseded on the way.
std::optional<Letter> NextPost(Session& sql);
void PostponePost(Session& sql, int64_t number, const Retry& retry);
// `url` is that of a gist. Returns the post as it last stood, since AddGist may have replaced it.
Letter SettlePost(Session& sql, int64_t number, const std::string& url, const std::string& error);

struct GistOutcome {
  // Both are empty while it waits.
  std::string url;
  std::string error;
};

// Queues the gist, unless one with this key was made. Returns the address of that one, or nothing.
std::string AddGist(Session& sql, const std::string& key, const Letter& letter);
// Records that the gist cannot be made.
void RefuseGist(Session& sql, const std::string& key, const std::string& error);
// Lets a gist that could not be made be tried again.
void ForgetRefusal(Session& sql, const std::string& key);
std::optional<GistOutcome> FindGist(Session& sql, const std::string& key);

}  // namespace wavegate::store

#pragma once

#include <cstdint>
#include <string>

namespace wavegate::github {

// Where GitHub is and who the bot is there. docs/bot.md describes each setting.
struct Account {
  bool is_app() const { return !app_id.empty(); }
  bool can_post() const { return is_app() || !token.empty(); }

  std::string api_url = "https://api.github.com";
  std::string app_id;
  // In PEM.
  std::string app_key;
  std::string token;
  std::string gist_token;
  int64_t timeout_seconds = 30;
};

}  // namespace wavegate::github

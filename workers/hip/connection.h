// This process's engine. It starts at the first call that needs a device. Use it only within Call.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "workers/hip/arena.h"
#include "workers/hip/call.h"

namespace wavegate::hip {

class Connection {
 public:
  static Connection& Get();
  static bool IsOpen();
  // In the child of a fork, which gets a device of its own if it asks for one.
  static void LeaveToParent();

  void Tell(const Request& request, std::string_view text = {}) const;
  template <typename Answer = Done>
  Answer Ask(const Request& request, std::string_view text = {}, std::string* answer_text = nullptr) {
    std::string unused;
    const Reply reply = Exchange(request, text, answer_text != nullptr ? *answer_text : unused);
    if (const auto* failed = std::get_if<Failed>(&reply)) throw Failed{*failed};
    Require(std::holds_alternative<Answer>(reply), kNoDevice);
    return *std::get_if<Answer>(&reply);
  }

  Arena& arena() { return arena_; }

 private:
  Connection(int socket, int arena_file);
  Reply Exchange(const Request& request, std::string_view text, std::string& answer_text);

  int socket_;
  Arena arena_;
  std::set<std::string> files_sent_;
};

// A copy of some bytes where the engine can read them.
class Staged {
 public:
  explicit Staged(std::string_view bytes);
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged();

  Span span() const { return span_; }

 private:
  Arena& arena_;
  Span span_;
};

// One State for each connection, so that the child of a fork starts afresh.
template <typename State>
State& OfThisDevice() {
  static const Connection* owner = nullptr;
  static State* state = nullptr;
  if (const Connection* now = &Connection::Get(); owner != now) {
    state = new State;
    owner = now;
  }
  return *state;
}

// Empty if it cannot be read.
std::string ReadFile(const char* path);

// The executable or library that holds an address, and what the address is in that file.
struct LoadedAt {
  std::string path;
  uint64_t address;
};
LoadedAt FileHolding(uint64_t address);

}  // namespace wavegate::hip

// The engine's two neighbours during a run: the program, which may be broken, and `wavegate run`.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "analyzers/input/object/code_object.h"
#include "common/kinds/gap_causes.h"
#include "wavegate/v1/run.pb.h"
#include "workers/protocol/hip_messages.h"

namespace wavegate::engine {

class ProgramLink {
 public:
  ProgramLink(int socket, std::span<uint8_t> arena) : socket_(socket), arena_(arena) {}

  // False once the program has gone, or has sent what is no message.
  bool Receive(protocol::hip::Request& request, std::string& text) const;
  void Answer(const protocol::hip::Reply& reply, std::string_view text = {}) const;

  // Throws Failed if they are not within the arena.
  std::span<uint8_t> Bytes(protocol::hip::Span span) const;
  std::string_view Text(protocol::hip::Span span) const;

  // The user's line among the site's, or else its file and address as the name. Only while the program waits
  // for an answer.
  object::SourceLine Locate(const protocol::hip::Site& site);

 private:
  const object::SourceLine& Locate(uint64_t address);

  int socket_;
  std::span<uint8_t> arena_;
  std::map<std::string, std::shared_ptr<const object::SourceMap>> files_;
  std::map<uint64_t, object::SourceLine> lines_;
};

std::string PlaceText(const object::SourceLine& line);

// These go to `wavegate run`.
void Tell(v1::DeviceEvent event);
void TellGap(finding::Cause cause, std::string reason);
void TellNote(std::string note);

}  // namespace wavegate::engine

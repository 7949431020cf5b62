#include "workers/device/links.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analyzers/input/object/program_code.h"
#include "common/base/cpp_names.h"
#include "common/base/utf8.h"
#include "workers/protocol/channel.h"

namespace wavegate::engine {

namespace hip = protocol::hip;

bool ProgramLink::Receive(hip::Request& request, std::string& text) const {
  constexpr uint32_t kMostTextBytes = 16 << 20;  // A name, a path or a launch's arguments.
  const hip::Received received = hip::Receive(socket_, request, text, kMostTextBytes);
  if (received == hip::Received::kGarbage)
    TellGap(finding::Cause::kNotChecked,
            "the program sent a damaged message, so its later calls were not checked");
  return received == hip::Received::kMessage;
}

void ProgramLink::Answer(const hip::Reply& reply, std::string_view text) const {
  std::string frame;
  hip::AppendFrame(reply, text, frame);
  hip::Send(socket_, frame);
}

std::span<uint8_t> ProgramLink::Bytes(hip::Span span) const {
  if (span.offset > arena_.size() || span.size > arena_.size() - span.offset)
    throw hip::Failed{hip::kInvalidValue};
  return arena_.subspan(span.offset, span.size);
}

std::string_view ProgramLink::Text(hip::Span span) const {
  return {reinterpret_cast<const char*>(Bytes(span).data()), span.size};
}

const object::SourceLine& ProgramLink::Locate(uint64_t address) {
  const auto [known, is_new] = lines_.try_emplace(address);
  if (!is_new) return known->second;
  // A return address lies just past its call.
  Answer(hip::WhereIs{address - 1});
  hip::Request request;
  std::string path;
  // Making room for the file may end the rest of a freed block, which then stays known a little longer.
  while (Receive(request, path) && !std::holds_alternative<hip::IsIn>(request)) continue;
  const auto* place = std::get_if<hip::IsIn>(&request);
  if (place == nullptr) return known->second = {.file = "an unknown place"};
  if (place->file.size != 0) files_[path] = object::ReadHostLines(Text(place->file));
  const std::vector<object::SourceLine> frames =
      files_[path] == nullptr ? std::vector<object::SourceLine>() : files_[path]->Find(place->address);
  if (frames.empty()) {
    const std::string name = std::filesystem::path(path).filename();
    return known->second = {.file = absl::StrCat(name, "+0x", absl::Hex(place->address))};
  }
  return known->second =
             *std::ranges::max_element(frames, {}, [](const auto& frame) { return Ownership(frame.file); });
}

object::SourceLine ProgramLink::Locate(const hip::Site& site) {
  for (const uint64_t address : site) {
    if (address == 0) break;
    const object::SourceLine& line = Locate(address);
    if (line.line != 0 && Ownership(line.file) > 0) return line;
  }
  return Locate(site.front());
}

std::string PlaceText(const object::SourceLine& line) {
  return line.line == 0 ? line.file : absl::StrCat(line.file, ":", line.line);
}

void Tell(v1::DeviceEvent event) {
  DropInvalidUtf8(event);
  if (!protocol::Send(protocol::kChannelDescriptor, event).ok()) _exit(1);
}

void TellGap(finding::Cause cause, std::string reason) {
  v1::DeviceEvent event;
  event.mutable_gap()->set_cause(std::string(InfoOf(cause).name));
  event.mutable_gap()->set_reason(std::move(reason));
  Tell(std::move(event));
}

void TellNote(std::string note) {
  v1::DeviceEvent event;
  event.set_note(std::move(note));
  Tell(std::move(event));
}

}  // namespace wavegate::engine

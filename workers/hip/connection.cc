#include "workers/hip/connection.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace wavegate::hip {
namespace {

// A larger file is mostly GPU code, and not worth copying for one line.
constexpr uint64_t kMostBytesToLocateIn = 512 << 20;

Connection* current = nullptr;

int Connect() {
  const char* path = std::getenv(kSocketVariable);  // NOLINT(concurrency-mt-unsafe): nothing here sets it.
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path != nullptr) std::string_view(path).copy(address.sun_path, sizeof address.sun_path - 1);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (path != nullptr && connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
    return socket;
  close(socket);
  std::fputs("wavegate: this libamdhip64 has a device only under `wavegate run`\n", stderr);
  throw Failed{kNoDevice};
}

int ReceiveArena(int socket) {
  Greeting greeting;
  const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket, &greeting.message, MSG_CMSG_CLOEXEC));
  const cmsghdr* header = CMSG_FIRSTHDR(&greeting.message);
  int file = -1;
  if (count == 1 && header != nullptr) std::memcpy(&file, CMSG_DATA(header), sizeof file);
  Require(file >= 0, kNoDevice);
  return file;
}

}  // namespace

Connection::Connection(int socket, int arena_file)
    : socket_(socket), arena_(arena_file, [this](uint64_t address) { Tell(Forget{address}); }) {
  close(arena_file);
}

Connection& Connection::Get() {
  if (current == nullptr) {
    const int socket = Connect();
    current = new Connection(socket, ReceiveArena(socket));
  }
  return *current;
}

bool Connection::IsOpen() { return current != nullptr; }

void Connection::LeaveToParent() {
  if (current != nullptr) close(current->socket_);
  current = nullptr;
}

void Connection::NoteOrder(const Request& request) {
  // Past this many, an id that no timeline has stands for the rest.
  constexpr size_t kMostTimelines = 64;
  const auto begin = [&](Timeline timeline) {
    unfinished_.insert(unfinished_.size() < kMostTimelines ? timeline.id : UINT64_MAX);
  };
  if (const auto* copy = std::get_if<Copy>(&request)) begin(copy->timeline);
  if (const auto* free = std::get_if<Free>(&request)) begin(free->timeline);
  if (const auto* launch = std::get_if<Launch>(&request)) begin(launch->timeline);
  if (const auto* finish = std::get_if<Finish>(&request)) unfinished_.erase(finish->timeline.id);
  if (std::holds_alternative<FinishAll>(request)) unfinished_.clear();
}

void Connection::Tell(const Request& request, std::string_view text) {
  constexpr size_t kMostUnsentBytes = 32 << 10;
  NoteOrder(request);
  AppendFrame(request, text, unsent_);
  if (unsent_.size() > kMostUnsentBytes) Flush();
}

// If the engine has gone, the next question fails.
void Connection::Flush() {
  Send(socket_, unsent_);
  unsent_.clear();
}

Reply Connection::Exchange(const Request& request, std::string_view text, std::string& answer_text) {
  Tell(request, text);
  Flush();
  std::optional<Staged> file;
  for (Reply reply; Receive(socket_, reply, answer_text) == Received::kMessage;) {
    const auto* question = std::get_if<WhereIs>(&reply);
    if (question == nullptr) return reply;
    const auto [path, address] = FileHolding(question->address);
    std::error_code ignored;
    const bool is_sent =
        files_sent_.insert(path).second && std::filesystem::file_size(path, ignored) <= kMostBytesToLocateIn;
    file.emplace(is_sent ? ReadFile(path.c_str()) : "");
    Tell(IsIn{file->span(), address}, path);
    Flush();
  }
  return Failed{kNoDevice};
}

Staged::Staged(std::string_view bytes)
    : arena_(Connection::Get().arena()), span_(arena_.Allocate(bytes.size())) {
  bytes.copy(reinterpret_cast<char*>(BytesAt(arena_.AddressAt(span_.offset))), bytes.size());
}

Staged::~Staged() { arena_.Release(span_); }

std::string ReadFile(const char* path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

LoadedAt FileHolding(uint64_t address) {
  Dl_info info{};
  void* map = nullptr;
  if (dladdr1(BytesAt(address), &info, &map, RTLD_DL_LINKMAP) == 0) return {"", address};
  const auto& loaded = *static_cast<const link_map*>(map);
  LoadedAt at{loaded.l_name, address - loaded.l_addr};
  if (!at.path.empty()) return at;
  // The program itself. /proc/self/exe would be the loader, if it was started by name.
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line) && at.path.empty();) {
    if (std::strtoull(line.c_str(), nullptr, 16) == AddressOf(info.dli_fbase) && line.find('/') != line.npos)
      at.path = line.substr(line.find('/'));
  }
  return at;
}

}  // namespace wavegate::hip

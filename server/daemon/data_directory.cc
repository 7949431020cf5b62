#include "server/daemon/data_directory.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/base/crypto.h"
#include "common/base/environment.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace wavegate::server {
namespace {

namespace fs = std::filesystem;

constexpr char kLockFile[] = "lock";

absl::StatusOr<fs::path> DefaultPath() {
  if (fs::path data = Environment("WAVEGATE_DATA"); !data.empty()) return data;
  if (const fs::path state = Environment("XDG_STATE_HOME"); state.is_absolute()) return state / "wavegate";
  fs::path home = Environment("HOME");
  if (const passwd* user = home.empty() ? getpwuid(geteuid()) : nullptr) home = user->pw_dir;
  if (home.empty()) return absl::FailedPreconditionError("there is no home directory: give --data DIR");
  return home / ".local/state/wavegate";
}

}  // namespace

absl::StatusOr<std::string> ReadWord(const fs::path& path) {
  std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
  std::string word;
  file >> word;
  word = WithoutByteOrderMark(word);
  if (std::string more; word.empty() || file >> more) {
    return absl::InvalidArgumentError(path.string() + " must hold one word and nothing else");
  }
  return word;
}

absl::Status CheckSecretFile(const fs::path& path, const char* option) {
  if (access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(
      errno, absl::StrCat(option, " takes the path of a file that holds the secret, and not the secret"));
}

absl::StatusOr<std::string> ReadSecret(const fs::path& path, const char* option) {
  WAVEGATE_RETURN_IF_ERROR(CheckSecretFile(path, option));
  return ReadWord(path);
}

absl::StatusOr<DataDirectory> DataDirectory::Locate(const std::string& chosen) {
  WAVEGATE_ASSIGN_OR_RETURN(const fs::path path, chosen.empty() ? DefaultPath() : fs::path(chosen));
  std::error_code error;
  fs::path canonical = fs::weakly_canonical(fs::absolute(path, error) / "", error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot use " + path.string());
  return DataDirectory(canonical.has_filename() ? std::move(canonical) : canonical.parent_path());
}

absl::StatusOr<Descriptor> DataDirectory::Lock(bool shared) const {
  const std::string failure = "cannot keep data in " + path_.string();
  std::error_code error;
  if (fs::create_directories(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  if (error) return absl::ErrnoToStatus(error.value(), failure);
  Descriptor file(open((path_ / kLockFile).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file.valid()) return absl::ErrnoToStatus(errno, failure);

  struct flock lock = {};
  lock.l_type = shared ? F_RDLCK : F_WRLCK;
  if (fcntl(file.number(), F_OFD_SETLK, &lock) == 0) return file;
  if (errno != EAGAIN) return absl::ErrnoToStatus(errno, failure);
  const absl::StatusOr<std::string> pid = ReadWord(path_ / kPidFile);
  return absl::FailedPreconditionError(absl::StrCat("another wavegate serve is already using ",
                                                    path_.string(), pid.ok() ? " (process " + *pid + ")" : "",
                                                    ": stop it, or give another --data"));
}

bool DataDirectory::InUse() const {
  const Descriptor file(open((path_ / kLockFile).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  return file.valid() && fcntl(file.number(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

absl::Status DataDirectory::Store(const char* name, const std::string& word, bool replace) const {
  const fs::path target = path_ / name;
  std::string draft = target.string() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  const std::string line = word + "\n";
  const bool stored = file.valid() && write(file.number(), line.data(), line.size()) == std::ssize(line) &&
                      fsync(file.number()) == 0 &&
                      (replace ? rename(draft.c_str(), target.c_str()) == 0
                               : link(draft.c_str(), target.c_str()) == 0 || errno == EEXIST);
  absl::Status status =
      stored ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + target.string());
  unlink(draft.c_str());
  return status;
}

absl::Status DataDirectory::Write(const char* name, const std::string& word) const {
  return Store(name, word, true);
}

void DataDirectory::Remove(const char* name) const { unlink((path_ / name).c_str()); }

absl::StatusOr<fs::path> DataDirectory::EnsureToken(const char* name) const {
  fs::path file = path_ / name;
  if (access(file.c_str(), F_OK) != 0) WAVEGATE_RETURN_IF_ERROR(Store(name, NewToken(), false));
  return file;
}

}  // namespace wavegate::server

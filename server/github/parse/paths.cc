#include "server/github/parse/paths.h"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace wavegate::github {
namespace {

using Names = std::vector<std::string>;

Names Split(const std::string& path) { return absl::StrSplit(path, '/', absl::SkipEmpty()); }

bool MatchesStart(const Names& glob, const Names& path) {
  // By a count of the path's names: whether the glob so far can match that many.
  std::vector<bool> reached(path.size() + 1);
  reached[0] = true;
  for (const std::string& part : glob) {
    std::vector<bool> next(reached.size());
    for (size_t i = 0; i < next.size(); ++i) {
      next[i] = part == "**" ? reached[i] || (i > 0 && next[i - 1])
                             : i > 0 && reached[i - 1] && fnmatch(part.c_str(), path[i - 1].c_str(), 0) == 0;
    }
    reached = std::move(next);
  }
  return std::find(reached.begin(), reached.end(), true) != reached.end();
}

}  // namespace

bool Matches(const Globs& globs, const std::string& path) {
  const Names names = Split(path);
  bool matches = false;
  for (const std::string& glob : globs) {
    const bool excludes = glob.starts_with('!');
    if (MatchesStart(Split(glob.substr(excludes ? 1 : 0)), names)) matches = !excludes;
  }
  return matches;
}

std::string FolderOfGlob(const std::string& glob) {
  const size_t wild = glob.find_first_of("*?[\\");
  return wild == std::string::npos ? glob : FolderOf(glob.substr(0, wild));
}

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

bool IsWithin(const std::string& folder, const std::string& path) {
  return folder.empty() ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

std::optional<std::string> Resolve(const std::string& folder, const std::string& name) {
  if (name.starts_with('/')) return std::nullopt;
  Names path = Split(folder);
  for (const std::string& part : Split(name)) {
    if (part == "..") {
      if (path.empty()) return std::nullopt;
      path.pop_back();
    } else if (part != ".") {
      path.push_back(part);
    }
  }
  return absl::StrJoin(path, "/");
}

}  // namespace wavegate::github

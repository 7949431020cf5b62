#include "cli/siblings.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <set>

#include "cli/mapped_file.h"
#include "cli/text_file.h"
#include "common/base/capture_format.h"
#include "common/formats/references.h"

namespace wavegate::cli {
namespace {

namespace fs = std::filesystem;

// Each is held open, and handed to the engine as a descriptor.
constexpr size_t kMaxIncludes = 256;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool HasName(const std::vector<runner::File>& files, const std::string& name) {
  return std::ranges::find(files, name, &runner::File::name) != files.end();
}

void AddIfFound(const fs::path& folder, const std::string& name, std::vector<runner::File>& files) {
  if (IsFile(folder / name) && !HasName(files, name)) files.push_back({name, folder / name});
}

// Follows symbolic links. Empty if there is no such file.
fs::path Resolve(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path.empty() ? "." : path, ignored);
}

bool IsVisibleWithin(const fs::path& folder, const fs::path& file) {
  const fs::path relative = file.lexically_relative(folder);
  // This rules out ".." too.
  const auto is_hidden = [](const fs::path& part) { return part.string().starts_with('.'); };
  return !relative.empty() && std::none_of(relative.begin(), relative.end(), is_hidden);
}

std::optional<fs::path> FindInclude(const fs::path& name, const fs::path& includer,
                                    const std::vector<fs::path>& roots) {
  if (name.is_absolute()) return std::nullopt;
  std::vector<fs::path> folders = roots;
  folders.push_back(includer.parent_path());
  for (const fs::path& folder : folders) {
    fs::path file = Resolve(folder / name);
    const auto holds_file = [&](const fs::path& root) { return IsVisibleWithin(root, file); };
    if (IsFile(file) && std::ranges::any_of(roots, holds_file)) return file;
  }
  return std::nullopt;
}

}  // namespace

std::vector<runner::File> TensileSiblings(const fs::path& code_object) {
  const fs::path folder = code_object.parent_path();
  const auto exists = [&](const std::string& name) { return IsFile(folder / name); };
  std::vector<runner::File> files;
  for (const std::string& name : formats::TensileNames(code_object.stem(), exists))
    files.push_back({name, folder / name});
  return files;
}

std::vector<runner::File> KpackArchives(const fs::path& library) {
  const MappedFile mapped(library);
  if (mapped.bytes().empty()) return {};
  std::vector<runner::File> files;
  for (const fs::path pattern : formats::ArchivePatterns(mapped.bytes())) {
    std::error_code missing;
    const fs::directory_iterator folder(Resolve(library).parent_path() / pattern.parent_path(), missing);
    for (const fs::path& path : std::set<fs::path>(folder, {})) {
      if (path.extension() == ".kpack" &&
          fnmatch(pattern.filename().c_str(), path.filename().c_str(), 0) == 0)
        AddIfFound(path.parent_path(), path.filename(), files);
    }
  }
  return files;
}

std::vector<runner::File> IncludedSources(const fs::path& source, const std::string& text,
                                          const std::vector<std::string>& folders,
                                          uint64_t max_source_bytes) {
  std::vector<fs::path> roots = {Resolve(source.parent_path())};
  for (const std::string& folder : folders) roots.push_back(Resolve(folder));

  std::vector<runner::File> files;
  const auto add_includes = [&](const fs::path& includer, const std::string& contents) {
    for (const std::string& name : formats::IncludeNames(contents)) {
      if (files.size() == kMaxIncludes || HasName(files, name)) continue;
      if (std::optional<fs::path> path = FindInclude(name, includer, roots)) files.push_back({name, *path});
    }
  };
  add_includes(source, text);
  for (size_t done = 0; done < files.size();) {
    const fs::path included = files[done++].path;
    add_includes(included, ReadStart(included, max_source_bytes).value_or(""));
  }
  return files;
}

std::vector<runner::File> LaunchArrays(const fs::path& path, const v1::ReplayOptions& replay) {
  std::vector<runner::File> files;
  for (const std::string& name : formats::ArrayNames(replay.launch()))
    AddIfFound(path.parent_path(), name, files);
  for (const v1::ReplayOptions::LaunchFile& file : replay.launch_folder()) {
    for (const std::string& name : formats::ArrayNames(file.text())) AddIfFound(path, name, files);
  }
  return files;
}

std::vector<runner::File> Captures(const fs::path& path) {
  std::error_code not_a_folder;
  std::set<fs::path> paths(fs::directory_iterator(path, not_a_folder), {});
  paths.insert(path);
  std::vector<runner::File> files;
  for (const fs::path& each : paths) {
    if (IsFile(each) && ReadStart(each, kCaptureMagic.size()).value_or("").starts_with(kCaptureMagic))
      files.push_back({each.filename(), each});
  }
  return files;
}

}  // namespace wavegate::cli

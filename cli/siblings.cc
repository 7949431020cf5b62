#include "cli/siblings.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "cli/text_file.h"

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

std::vector<std::string> IncludeNames(const std::string& text) {
  constexpr std::string_view kDirective = ".include";
  const std::string lower = absl::AsciiStrToLower(text);
  std::vector<std::string> names;
  for (size_t at = lower.find(kDirective); at != std::string::npos; at = lower.find(kDirective, at + 1)) {
    const size_t open = text.find_first_not_of(" \t", at + kDirective.size());
    if (open == std::string::npos || text[open] != '"') continue;
    names.push_back(text.substr(open + 1, text.find_first_of("\"\n", open + 1) - open - 1));
  }
  return names;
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
  const std::string stem = code_object.stem().string();
  // As in "..._gfx90a" or "..._fallback_gfx90a-xnack-".
  const size_t target = stem.rfind("_gfx");
  const size_t features = stem.find('-', target);
  std::vector<runner::File> files;
  for (const size_t length : {stem.size(), features, target})
    AddIfFound(folder, stem.substr(0, length) + ".dat", files);
  if (files.empty() || target == std::string::npos) return files;

  const std::string helpers = "Kernels.so-000-" + stem.substr(0, features).substr(target + 1);
  const std::string own_features = features == std::string::npos ? "" : stem.substr(features);
  // rocBLAS builds them for each setting of xnack, and any one will do.
  for (const std::string& variant : std::vector<std::string>{own_features, "", "-xnack-", "-xnack+"}) {
    const std::string name = helpers + variant + ".hsaco";
    if (!IsFile(folder / name)) continue;
    AddIfFound(folder, name, files);
    break;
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
    for (const std::string& name : IncludeNames(contents)) {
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

std::vector<runner::File> LaunchArrays(const fs::path& launch_file, const std::string& text) {
  constexpr std::string_view kExtension = ".npy";
  const std::string lower = absl::AsciiStrToLower(text);
  std::vector<runner::File> files;
  for (size_t at = lower.find(kExtension); at != std::string::npos; at = lower.find(kExtension, at + 1)) {
    const size_t start = text.find_last_of("\n\"':,[{", at) + 1;
    const std::string name = text.substr(start, at + kExtension.size() - start);
    AddIfFound(launch_file.parent_path(), std::string(absl::StripAsciiWhitespace(name)), files);
  }
  return files;
}

}  // namespace wavegate::cli

// Paths within a repository or an archive, which have no leading slash, and globs over them.
//
// In a glob, * and ? stay within a name, and ** stands for any number of folders. A glob that matches a
// folder matches all that is in it. In a list the last glob to match decides, and one that starts with !
// excludes.
#pragma once

#include <google/protobuf/repeated_field.h>

#include <optional>
#include <string>

namespace wavegate::github {

using Globs = google::protobuf::RepeatedPtrField<std::string>;

bool Matches(const Globs& globs, const std::string& path);

// The deepest folder that holds whatever `glob` can match. Empty for the root.
std::string FolderOfGlob(const std::string& glob);

std::string FolderOf(const std::string& path);

// Whether `path` is `folder` or lies within it.
bool IsWithin(const std::string& folder, const std::string& path);

// Where `name` leads from `folder`, unless that is outside the root or `name` is absolute.
std::optional<std::string> Resolve(const std::string& folder, const std::string& name);

}  // namespace wavegate::github

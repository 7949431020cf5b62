// Looks up what implements a mnemonic.
#pragma once

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"

namespace wavegate::emulator {

template <typename Entry>
class NameTable {
 public:
  // `names` are separated by spaces, since generations spell one instruction differently.
  [[gnu::noinline]] void Add(std::string_view names, const Entry& entry) {
    for (const absl::string_view name : absl::StrSplit(absl::string_view(names.data(), names.size()), ' ')) {
      entries_.emplace(name, entry);
    }
  }

  const Entry* Find(std::string_view name) const {
    const auto found = entries_.find(absl::string_view(name.data(), name.size()));
    return found == entries_.end() ? nullptr : &found->second;
  }

 private:
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace wavegate::emulator

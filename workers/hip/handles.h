// The live objects of one type, so that a stale or wild handle is an error and no crash.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "workers/hip/connection.h"

namespace wavegate::hip {

template <typename Object>
class Handles {
 public:
  static Object* Add(Object object) {
    auto owned = std::make_unique<Object>(std::move(object));
    Object* handle = owned.get();
    Live().emplace(handle, std::move(owned));
    return handle;
  }
  static Object& Get(const Object* handle) {
    const auto found = Live().find(handle);
    Require(found != Live().end(), kInvalidHandle);
    return *found->second;
  }
  static void Remove(const Object* handle) { Require(Live().erase(handle) == 1, kInvalidHandle); }
  static void ForEach(const auto& visit) {
    for (const auto& [handle, object] : Live()) visit(*object);
  }

 private:
  static auto& Live() { return OfThisDevice<std::map<const Object*, std::unique_ptr<Object>>>(); }
};

}  // namespace wavegate::hip

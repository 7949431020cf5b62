#include "server/dashboard/assets.h"

#include <map>

namespace wavegate::dashboard {
namespace {

const char* ContentType(const std::string& name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

std::map<std::string, Asset> IndexAssets() {
  const std::initializer_list<std::pair<const char*, const char*>> files = {
#include "assets.inc"
  };
  std::map<std::string, Asset> assets;
  for (const auto& [name, text] : files) assets[name] = {text, ContentType(name)};
  return assets;
}

}  // namespace

const Asset* FindAsset(const std::string& name) {
  static const std::map<std::string, Asset> assets = IndexAssets();
  const auto found = assets.find(name);
  return found == assets.end() ? nullptr : &found->second;
}

}  // namespace wavegate::dashboard

#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace wavegate::server {

struct Address {
  // HOST:PORT, with an IPv6 host in brackets.
  static absl::StatusOr<Address> Parse(const std::string& text);

  std::string ToString() const;
  bool IsLoopback() const;
  // How this machine reaches a listener on this address, which may stand for every interface.
  Address Reachable() const;

  std::string host;
  uint16_t port = 0;
};

}  // namespace wavegate::server

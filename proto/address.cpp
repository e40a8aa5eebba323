#include "vexform/proto/address.h"

#include <arpa/inet.h>

#include "vexform/core/string_utils.h"

namespace vexform::wire {

std::optional<std::string> socket_path(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (address.starts_with(scheme)) return std::string(address.substr(scheme.size()));
  }
  return std::nullopt;
}

std::optional<std::string> sharing_path(std::string_view address) {
  std::optional<std::string> path = socket_path(address);
  return path && path->append(".shm").size() <= kLongestSocketPath ? path : std::nullopt;
}

bool is_loopback(std::string_view address) {
  const std::string host = lower_case(address.substr(0, address.rfind(':')));
  in_addr ipv4{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "[::1]" || host == "localhost";
}

}  // namespace vexform::wire

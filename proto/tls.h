#pragma once

#include "vexform/core/credentials.h"

namespace vexform::wire {

/// The contents of TlsFiles, each empty if it was not named.
struct Pem {
  /// Throws with the name of a file that does not hold what it should, where gRPC would only fail to connect.
  explicit Pem(const TlsFiles& files);

  std::string certificate;
  std::string key;
  std::string authority;
};

/// The subject and the alternative names of a certificate, as it encodes them. A renewed one has the same.
std::string names_in(std::string_view certificate);

/// The metadata that carries a token, as "Bearer SECRET".
inline constexpr const char* kAuthorization = "authorization";

}  // namespace vexform::wire

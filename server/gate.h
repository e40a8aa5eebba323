#pragma once

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>

#include <array>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "vexform/core/credentials.h"

namespace vexform::server {

/// Who may call. With both mutual TLS and tokens, a client needs both.
class Gate {
 public:
  /// Throws if a file does not hold what it should.
  Gate(const std::optional<TlsFiles>& tls, const std::vector<Token>& tokens);

  [[nodiscard]] const std::shared_ptr<grpc::ServerCredentials>& credentials() const { return credentials_; }

  /// Whether calls are both encrypted and authenticated.
  [[nodiscard]] bool closed() const { return encrypted_ && (mutual_ || !tokens_.empty()); }

  /// A digest of the caller's identity, or nothing if the server asks for none. Throws Cause::kDenied.
  [[nodiscard]] std::string identify(const grpc::ServerContext& context) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest digest_of(std::string_view secret);
  [[nodiscard]] std::string holder_of_certificate(const grpc::ServerContext& context) const;
  [[nodiscard]] const std::string& holder_of_token(const grpc::ServerContext& context) const;

  bool encrypted_;
  bool mutual_;
  std::shared_ptr<grpc::ServerCredentials> credentials_;
  std::vector<std::pair<std::string, Digest>> tokens_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::string> holders_;  // By certificate.
};

}  // namespace vexform::server

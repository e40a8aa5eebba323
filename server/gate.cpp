#include "vexform/server/gate.h"

#include <fmt/ranges.h>
#include <grpc/grpc_security_constants.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"
#include "vexform/proto/tls.h"

namespace vexform::server {
namespace {

std::shared_ptr<grpc::ServerCredentials> credentials_of(const TlsFiles& files) {
  if (files.certificate.empty())
    throw_error(Cause::kBadArgument, "TLS needs the server's certificate and key");
  const wire::Pem pem(files);
  grpc::SslServerCredentialsOptions options(pem.authority.empty()
                                                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = pem.authority;
  options.pem_key_cert_pairs.push_back({pem.key, pem.certificate});
  return grpc::SslServerCredentials(options);
}

}  // namespace

Gate::Gate(const std::optional<TlsFiles>& tls, const std::vector<Token>& tokens)
    : encrypted_(tls.has_value()),
      mutual_(tls && !tls->authority.empty()),
      credentials_(tls ? credentials_of(*tls) : grpc::InsecureServerCredentials()) {
  for (const Token& token : tokens) {
    check_secret(token.secret);
    tokens_.emplace_back(token.name, digest_of(token.secret));
  }
}

Gate::Digest Gate::digest_of(std::string_view secret) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest.data());
  return digest;
}

std::string Gate::identify(const grpc::ServerContext& context) const {
  if (!mutual_ && tokens_.empty()) return {};
  const Digest both = digest_of((mutual_ ? holder_of_certificate(context) : "") +
                                (tokens_.empty() ? "" : holder_of_token(context)));
  return fmt::format("{:02x}", fmt::join(both, ""));
}

// gRPC's own properties leave some kinds of name out. Parsing takes longer than a small call, so it is kept.
std::string Gate::holder_of_certificate(const grpc::ServerContext& context) const {
  constexpr std::size_t kMostKept = 1024;
  const auto given = context.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  if (given.empty()) throw_error(Cause::kDenied, "a client certificate is needed");
  const std::string certificate(given[0].data(), given[0].size());
  const std::scoped_lock lock(mutex_);
  if (const auto known = holders_.find(certificate); known != holders_.end()) return known->second;
  if (holders_.size() == kMostKept) holders_.clear();
  const Digest digest = digest_of(wire::names_in(certificate));
  return holders_[certificate] = std::string(digest.begin(), digest.end());
}

// Digests have one length, and all are compared, so the time says nothing of any secret.
const std::string& Gate::holder_of_token(const grpc::ServerContext& context) const {
  const auto given = context.client_metadata().find(wire::kAuthorization);
  const std::vector<std::string_view> words = given == context.client_metadata().end()
                                                  ? std::vector<std::string_view>()
                                                  : split({given->second.data(), given->second.size()}, " ");
  if (words.size() != 2 || lower_case(words[0]) != "bearer")
    throw_error(Cause::kDenied, "a bearer token is needed");
  const Digest offered = digest_of(words[1]);
  const std::string* holder = nullptr;
  for (const auto& [name, digest] : tokens_) {
    if (CRYPTO_memcmp(offered.data(), digest.data(), digest.size()) == 0) holder = &name;
  }
  if (holder == nullptr) throw_error(Cause::kDenied, "the token is not one that it accepts");
  return *holder;
}

}  // namespace vexform::server

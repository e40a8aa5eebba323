#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// What a client and a server know each other by. No error quotes a secret.

namespace vexform {

/// PEM files, for either end of TLS.
struct TlsFiles {
  /// This end's own chain and its key. A client needs them only for mutual TLS.
  std::filesystem::path certificate;
  std::filesystem::path key;

  /// Who must have signed the other end's certificate. With none, a client trusts the system's
  /// authorities, and a server asks for no certificate.
  std::filesystem::path authority;
};

/// A bearer token. Tokens with one name are one identity, so that a token can be replaced.
struct Token {
  std::string name;
  std::string secret;
};

inline constexpr std::size_t kShortestSecret = 16;

/// Throws Cause::kBadArgument unless it has 16 to 4096 visible ASCII characters, and does not start with #.
void check_secret(std::string_view secret);

/// A line is SECRET, or NAME SECRET. Empty lines and lines that start with # are skipped.
/// Throws Cause::kBadArgument if there is no token.
std::vector<Token> parse_tokens(std::string_view text);

/// The text of a file of tokens or of PEM.
std::string read_credential(const std::filesystem::path& path);

/// Throws Cause::kBadArgument if this variable of the environment is set, to nothing.
void check_not_empty(const char* variable);

/// Those of `file` if it is named, or else of the environment's `variable` if that is set.
std::vector<Token> read_tokens(const std::filesystem::path& file, const char* variable);

/// Why an option cannot name this file, or nothing. An unset shell variable must not turn a check off.
std::string validate_file_option(const std::string& name);

/// A client's TLS, if it is `wanted`, VEXFORM_TLS asks for it, or a file is named: in `given`, or else by
/// VEXFORM_TLS_CERT, VEXFORM_TLS_KEY or VEXFORM_TLS_CA.
std::optional<TlsFiles> client_tls(bool wanted, const TlsFiles& given);

/// A client's one secret, from `file`, VEXFORM_TOKEN_FILE or VEXFORM_TOKEN. Empty if there is none.
std::string client_token(const std::filesystem::path& file);

}  // namespace vexform

#include "vexform/core/credentials.h"

#include <algorithm>
#include <cstdlib>

#include "vexform/core/error.h"
#include "vexform/core/file_descriptor.h"
#include "vexform/core/string_utils.h"

namespace vexform {
namespace {

std::filesystem::path or_variable(const std::filesystem::path& given, const char* variable) {
  if (!given.empty()) return given;
  check_not_empty(variable);
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

}  // namespace

void check_secret(std::string_view secret) {
  if (secret.size() < kShortestSecret || secret.size() > 4096 ||
      !std::ranges::all_of(secret, [](char c) { return c > ' ' && c <= '~'; }))
    throw_error(Cause::kBadArgument, "a token must have 16 to 4096 visible ASCII characters");
  if (secret.starts_with('#'))
    throw_error(Cause::kBadArgument, "a token cannot start with #. A comment needs a line of its own");
}

std::vector<Token> parse_tokens(std::string_view text) {
  // The lines of a certificate would pass for tokens, and are public.
  if (text.contains("-----BEGIN")) throw_error(Cause::kBadArgument, "it holds PEM, not tokens");
  std::vector<Token> tokens;
  for (const std::string_view line : split(without_byte_order_mark(text), "\r\n")) {
    const std::vector<std::string_view> words = split(line, " \t");
    if (words.empty() || words[0].starts_with('#')) continue;
    with_error_context(fmt::format("token {}", tokens.size() + 1), [&] {
      if (words.size() > 2) throw_error(Cause::kBadArgument, "its line must be SECRET, or NAME SECRET");
      check_secret(words.back());
      if (std::ranges::contains(tokens, words.back(), &Token::secret))
        throw_error(Cause::kBadArgument, "it repeats an earlier one");
    });
    // A name cannot hold a space, so no named token can have this one.
    tokens.push_back({words.size() == 2 ? std::string(words[0]) : fmt::format("token {}", tokens.size() + 1),
                      std::string(words.back())});
  }
  if (tokens.empty()) throw_error(Cause::kBadArgument, "it holds no token");
  return tokens;
}

std::string read_credential(const std::filesystem::path& path) {
  return read_file(path, 1 << 20, Cause::kSystem, Cause::kBadArgument);
}

void check_not_empty(const char* variable) {
  const char* value = std::getenv(variable);
  if (value != nullptr && *value == '\0')
    throw_error(Cause::kBadArgument, "{} is set, and is empty", variable);
}

std::vector<Token> read_tokens(const std::filesystem::path& file, const char* variable) {
  const char* value = std::getenv(variable);
  if (file.empty() && value == nullptr) return {};
  const std::string text = file.empty() ? value : read_credential(file);
  return with_error_context(file.empty() ? variable : replace_control_characters(file.string()),
                            [&] { return parse_tokens(text); });
}

std::string validate_file_option(const std::string& name) { return name.empty() ? "the name is empty" : ""; }

std::optional<TlsFiles> client_tls(bool wanted, const TlsFiles& given) {
  constexpr auto kNo = std::to_array<std::string_view>({"", "0", "false", "no", "off"});
  const TlsFiles files = {or_variable(given.certificate, "VEXFORM_TLS_CERT"),
                          or_variable(given.key, "VEXFORM_TLS_KEY"),
                          or_variable(given.authority, "VEXFORM_TLS_CA")};
  const char* flag = std::getenv("VEXFORM_TLS");
  wanted |= flag != nullptr && !std::ranges::contains(kNo, lower_case(flag));
  wanted |= !files.certificate.empty() || !files.key.empty() || !files.authority.empty();
  return wanted ? std::optional(files) : std::nullopt;
}

std::string client_token(const std::filesystem::path& file) {
  const std::vector<Token> tokens = read_tokens(or_variable(file, "VEXFORM_TOKEN_FILE"), "VEXFORM_TOKEN");
  if (tokens.size() > 1)
    throw_error(Cause::kBadArgument, "a client takes one token, and {} were given", tokens.size());
  return tokens.empty() ? "" : tokens[0].secret;
}

}  // namespace vexform

#include "vexform/client/formats/gltf/uri.h"

#include <openssl/evp.h>

#include <algorithm>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

constexpr std::size_t kMaxInlineBytes = 1 << 30;

unsigned char* octets(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::optional<std::string> data_in(std::string_view uri) {
  constexpr std::string_view kMark = ";base64,";
  if (!uri.starts_with("data:")) return std::nullopt;
  const std::size_t mark = uri.find(kMark);
  if (mark == std::string_view::npos) throw_error(Cause::kBadData, "its data is not in base64");
  std::string text(uri.substr(mark + kMark.size()));
  text.resize((text.size() + 3) / 4 * 4, '=');
  std::string bytes(text.size() / 4 * 3, '\0');
  if (bytes.size() > kMaxInlineBytes ||
      EVP_DecodeBlock(octets(bytes), octets(text), static_cast<int>(text.size())) < 0)
    throw_error(Cause::kBadData, "its base64 is malformed, or over {} bytes", kMaxInlineBytes);
  bytes.resize(bytes.size() - static_cast<int>(text.ends_with('=')) - static_cast<int>(text.ends_with("==")));
  return bytes;
}

std::string data_uri(std::string_view bytes) {
  if (bytes.size() > kMaxInlineBytes)
    throw_error(Cause::kBadData, "a buffer in the JSON would be over {} bytes", kMaxInlineBytes);
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(octets(text), reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return "data:application/octet-stream;base64," + text;
}

// Exporters on Windows write backslashes.
std::optional<std::filesystem::path> path_in(std::string_view uri) {
  std::string name = percent_decoded(uri);
  std::ranges::replace(name, '\\', '/');
  if (name.empty() || name[0] == '/' || name.contains('\0') || uri.find(':') < uri.find('/'))
    return std::nullopt;
  return std::filesystem::path(name).lexically_normal();
}

}  // namespace vexform::formats::gltf

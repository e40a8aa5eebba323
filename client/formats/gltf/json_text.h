#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

// JSON, as glTF uses it. Failures are thrown as Cause::kBadData, or as nlohmann's own exceptions.

namespace vexform::formats::gltf {

using Json = nlohmann::json;

inline constexpr std::size_t kMaxJsonDepth = 200;

/// Any text is safe to parse. It must be an object.
Json parse_json(std::string_view text);

/// `text`, which spells `before`, changed no more than it takes to spell `after`.
std::string respell_json(std::string_view text, const Json& before, const Json& after);

/// Null if there is none.
const Json& member(const Json& object, std::string_view name);

/// Empty if there is none.
const Json::array_t& list(const Json& object, std::string_view name);

/// An index, a count or an offset. `name` is for the error.
std::uint64_t whole(const Json& number, std::string_view name);
std::uint64_t whole_member(const Json& object, std::string_view name,
                           std::optional<std::uint64_t> absent = std::nullopt);

}  // namespace vexform::formats::gltf

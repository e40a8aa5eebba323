#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vexform/client/formats/input_file.h"
#include "vexform/core/encoding.h"

namespace vexform::formats::ply {

inline constexpr std::size_t kMaxHeaderBytes = 1 << 20;

enum class Storage : std::uint8_t { kAscii, kLittleEndian, kBigEndian };

struct Property {
  std::string name;  ///< In lower case.
  Scalar type = Scalar::kFloat32;
  std::optional<Scalar> count_type;  ///< Set for a list.
  std::size_t type_offset = 0;       ///< Where the header names `type`.
  std::size_t type_length = 0;
  bool is_half = false;  ///< It is passed through as a uint16, and cannot be read.
};

struct Element {
  std::string name;  ///< In lower case.
  std::uint64_t count = 0;
  std::vector<Property> properties;
  std::size_t count_offset = 0;  ///< Where the header gives `count`.
  std::size_t count_length = 0;
};

struct Header {
  std::string text;  ///< Every byte before the data.
  Storage storage = Storage::kAscii;
  char line_end = '\n';  ///< A carriage return only where that alone ends the lines.
  std::vector<Element> elements;
  std::vector<std::string> texture_names;  ///< From MeshLab's "comment TextureFile" lines.
};

/// Safe on any bytes. Throws Cause::kBadData, naming the line.
Header read_header(const InputFile& file);

/// The word for a float type, in the spelling that `replaced` has: "double" or "float64".
std::string_view type_word(Scalar type, std::string_view replaced);

}  // namespace vexform::formats::ply

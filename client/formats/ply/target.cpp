#include "vexform/client/formats/target.h"

#include <algorithm>

#include "vexform/client/formats/ply/header.h"
#include "vexform/client/formats/ply/ply.h"
#include "vexform/core/error.h"

namespace vexform::formats::ply {
namespace {

class PlyTarget final : public Target {
 public:
  PlyTarget() : Target({.faces = true, .normals = true}) {}

  // Readers know no 64-bit integers, and a name is one word of ASCII.
  [[nodiscard]] std::vector<Column> choose(std::span<const Column> columns) const override {
    std::vector<Column> chosen;
    for (const Column& column : columns) {
      const bool plain = std::ranges::all_of(column.name, [](char c) { return c > ' ' && c <= '~'; });
      if (plain && !column.name.empty() && column.type < Scalar::kInt64 &&
          !std::ranges::contains(chosen, column.name, &Column::name))
        chosen.push_back(column);
    }
    return chosen;
  }

  [[nodiscard]] std::string header(const Schema& schema, std::uint64_t vertices) const override {
    std::string elements = fmt::format("element vertex {}\n", vertices);
    const auto add = [&](Scalar type, std::string_view name) {
      elements += fmt::format("property {} {}\n", type_word(type, "float"), name);
    };
    for (const char* name : {"x", "y", "z"}) add(schema.positions, name);
    for (std::size_t c = 0; schema.normals && c < 3; ++c)
      add(Scalar::kFloat32, std::array{"nx", "ny", "nz"}[c]);
    for (const Column& column : schema.columns) add(column.type, column.name);
    const std::size_t room = elements.size() - fmt::formatted_size("{}", vertices) + 90;
    if (faces_ > 0)
      elements += fmt::format("element face {}\nproperty list {} int vertex_indices\n", faces_,
                              wide_ ? "uint" : "uchar");
    return fmt::format(
        "ply\nformat binary_little_endian 1.0\ncomment converted by vexform{:{}}\n{}end_header\n", "",
        room - elements.size(), elements);
  }

  [[nodiscard]] std::string encode(const Rows& rows) const override {
    const Schema& schema = rows.schema;
    const std::size_t position_bytes = 3 * size_of(schema.positions);
    std::size_t offset = position_bytes + (schema.normals ? 12 : 0);
    std::size_t stride = offset;
    for (const Column& column : schema.columns) stride += size_of(column.type);
    std::string bytes(rows.count() * stride, '\0');
    auto* to = reinterpret_cast<std::byte*>(bytes.data());
    for (std::uint64_t row = 0; row < rows.count(); ++row) {
      std::memcpy(to + (row * stride), rows.position(row), 12);
      if (position_bytes > 12) std::memcpy(to + (row * stride) + 12, rows.position(row) + 12, 12);
      if (schema.normals) std::memcpy(to + (row * stride) + position_bytes, rows.normal(row), 12);
    }
    for (const Column& column : schema.columns)
      rows.pack(column, to + std::exchange(offset, offset + size_of(column.type)), stride);
    return bytes;
  }

  void add_faces(const Faces& faces) override {
    again_ = again_ || (!wide_ && std::ranges::any_of(faces.splits,
                                                      [](std::uint32_t split) { return split + 2 > 255; }));
    faces_ += faces.splits.size();
  }

  [[nodiscard]] std::string encode_faces(const Schema& /*schema*/, Faces& faces) const override {
    std::string bytes;
    faces.for_each([&](std::span<const std::uint32_t> corners) {
      const auto count = static_cast<std::uint32_t>(corners.size());
      bytes.append(reinterpret_cast<const char*>(&count), wide_ ? 4 : 1);
      bytes.append(reinterpret_cast<const char*>(corners.data()), corners.size_bytes());
    });
    return bytes;
  }

  // Some readers take only uchar for a count, so that is tried first.
  bool end_faces() override {
    if (!std::exchange(again_, false)) return true;
    wide_ = true;
    faces_ = 0;
    return false;
  }

 private:
  std::uint64_t faces_ = 0;
  bool wide_ = false;
  bool again_ = false;
};

}  // namespace

std::unique_ptr<Target> make_target() { return std::make_unique<PlyTarget>(); }

}  // namespace vexform::formats::ply

#include "vexform/client/formats/contents.h"

#include "vexform/client/formats/conversion.h"
#include "vexform/core/record_packer.h"

namespace vexform::formats {
namespace {

// A block is encoded as its positions, its normals and its columns, one after another.
class MemoryTarget final : public Target {
 public:
  explicit MemoryTarget(Contents& contents) : Target({.faces = true, .normals = true}), contents_(contents) {}

  [[nodiscard]] std::vector<Column> choose(std::span<const Column> columns) const override {
    return {columns.begin(), columns.end()};
  }

  [[nodiscard]] std::string header(const Schema& schema, std::uint64_t /*vertices*/) const override {
    schema_ = schema;
    for (std::size_t c = contents_.properties.size(); c < schema.columns.size(); ++c)
      contents_.properties.push_back({schema.columns[c].name, schema.columns[c].type});
    return {};
  }

  [[nodiscard]] std::string encode(const Rows& rows) const override {
    std::string bytes = rows.packed_positions();
    const auto room_for = [&](std::size_t size) {
      bytes.resize(bytes.size() + (rows.count() * size));
      return reinterpret_cast<std::byte*>(bytes.data() + bytes.size() - (rows.count() * size));
    };
    if (schema_.normals)
      copy_strided(rows.normal(0), Rows::stride_for(schema_.positions), room_for(12), 12, 12, rows.count());
    for (const Column& column : schema_.columns)
      rows.pack(column, room_for(size_of(column.type)), size_of(column.type));
    return bytes;
  }

  std::string_view add_vertices(const std::string& encoded) override {
    std::vector<std::pair<std::string*, std::size_t>> parts = {
        {&contents_.positions, 3 * size_of(schema_.positions)},
        {&contents_.normals, schema_.normals ? 12 : 0}};
    for (Contents::Property& property : contents_.properties)
      parts.emplace_back(&property.bytes, size_of(property.type));
    std::size_t stride = 0;
    for (const auto& [to, size] : parts) stride += size;
    const std::size_t rows = encoded.size() / stride;
    for (std::size_t at = 0; const auto& [to, size] : parts)
      to->append(encoded, std::exchange(at, at + (rows * size)), rows * size);
    return {};
  }

  [[nodiscard]] std::string encode_faces(const Schema& schema, Faces& faces) const override {
    split_concave(faces, Layout::packed(Role::kXyz, schema.positions),
                  reinterpret_cast<const std::byte*>(contents_.positions.data()));
    return {};
  }

  void add_faces(const Faces& faces) override { contents_.triangles.append_range(faces.triangles); }

 private:
  Contents& contents_;
  mutable Schema schema_;
};

}  // namespace

Contents read_contents(Engine& engine, const std::filesystem::path& input, const FileOptions& options) {
  const Source source(engine, input, options);
  const Description description = source.document().describe();
  Contents contents;
  if (description.positions.type == Scalar::kFloat32 && !description.read_as_doubles)
    contents.position_type = Scalar::kFloat32;
  MemoryTarget target(contents);
  Pass::Setup setup = source.setup({}, "reading");
  setup.zero_policy = ZeroPolicy::kTransform;  // The identity leaves them as they are.
  source.run_void_operation([&] { convert(source, setup, target, contents.position_type); });
  return contents;
}

}  // namespace vexform::formats

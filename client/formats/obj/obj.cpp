#include "vexform/client/formats/obj/obj.h"

#include <map>

#include "vexform/client/formats/obj/codec.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::obj {
namespace {

// With one index for each corner. Vertices keep their order, and one whose corners differ in normal or
// texture coordinates gets copies at the end.
struct Mesh {
  Mesh(const Contents& contents, const Census& census) : vertices(contents.positions.size()) {
    features.channels = census.colours ? 3 : 0;
    const bool bytes = std::ranges::any_of(
        contents.colours, [](const auto& colour) { return std::ranges::max(colour) > 1.5F; });
    for (std::size_t v = 0; v < vertices.size(); ++v) {
      vertices[v].position = contents.positions[v];
      for (std::size_t c = 0; c < 3 && !std::isnan(contents.colours[v][c]); ++c)
        vertices[v].colour[c] = colour_byte(contents.colours[v][c] / (bytes ? 255.0 : 1.0));
    }
    // A point cloud pairs its normals with its positions by their order.
    for (std::int64_t v = 0;
         contents.sizes.empty() && contents.normals.size() == vertices.size() && v < std::ssize(vertices);
         ++v)
      dress(contents, {v, -1, v}, vertices[v]);
    std::vector<Corner> first_use(vertices.size(), {-1, -1, -1});
    std::map<Corner, std::uint32_t> copies;
    const auto vertex_of = [&](const Corner& corner) -> std::uint32_t {
      const std::int64_t v = corner[kPositions];
      if (first_use[v][kPositions] < 0) dress(contents, first_use[v] = corner, vertices[v]);
      if (first_use[v] == corner) return v;
      const auto [copy, added] = copies.try_emplace(corner, vertices.size());
      if (added) dress(contents, corner, vertices.emplace_back(vertices[v]));
      return copy->second;
    };
    std::vector<std::uint32_t> indices;
    for (std::size_t first = 0; const std::uint32_t size : contents.sizes) {
      indices.resize(size);
      std::ranges::transform(std::span(contents.corners).subspan(std::exchange(first, first + size), size),
                             indices.begin(), vertex_of);
      faces.add(size, [&](std::size_t i) { return indices[i]; });
    }
  }

  void dress(const Contents& contents, const Corner& corner, MeshVertex& vertex) {
    const bool textured = corner[kTextures] >= 0 && !contents.textures.empty();
    const bool shaded = corner[kNormals] >= 0 && !contents.normals.empty();
    vertex.texture = textured ? contents.textures[corner[kTextures]] : std::array<float, 2>{};
    vertex.normal = shaded ? contents.normals[corner[kNormals]] : std::array<float, 3>{};
    features.texture = features.texture || textured;
    features.normals = features.normals || shaded;
  }

  std::vector<MeshVertex> vertices;
  MeshFeatures features;
  Faces faces;
};

class ObjDocument final : public Document {
 public:
  explicit ObjDocument(const InputFile& file)
      : file_(file), start_(file, 4096), dialect_{start_.line_end, '#', true} {}

  [[nodiscard]] Description describe() const override {
    const MeshFeatures features = {census_.counts[kNormals] > 0, census_.counts[kTextures] > 0,
                                   census_.colours ? 3U : 0U};
    Description description{.format = "OBJ",
                            .vertices = static_cast<std::uint64_t>(census_.counts[kPositions]),
                            .faces = census_.faces,
                            .positions = {Scalar::kFloat64},
                            .normals = features.normals,
                            .properties = features.properties(),
                            .references = "the faces of an OBJ file",
                            .read_as_doubles = true};
    if (census_.materials) description.extras.emplace_back("materials");
    if (census_.groups) description.extras.emplace_back("groups");
    if (census_.free_form) description.extras.emplace_back("free-form curves and surfaces");
    if (census_.lines) description.extras.emplace_back("lines and points");
    return description;
  }

  void walk(Pass& pass) const override {
    if (pass.wants_columns()) {
      offer_whole(pass);
      return;
    }
    std::optional<Materials> materials;
    if (pass.writes() && pass.setup().side_files->moves()) materials.emplace(*pass.setup().side_files);
    pass.write(start_.head.substr(0, start_.offset));
    run(pass, {file_, dialect_, pass, materials ? &*materials : nullptr});
    for (std::string& note : materials ? materials->notes() : std::vector<std::string>())
      pass.note(std::move(note));
  }

 private:
  [[nodiscard]] bool has_only_comments() const {
    return start_.head.size() == file_.size() &&
           std::ranges::all_of(split(start_.head, "\r\n"),
                               [](std::string_view line) { return line.starts_with('#'); });
  }

  void run(Pass& pass, Walk walk) const {
    pass.run(records_of(walk, start_.offset));
    const Census& census = walk.census;
    if (census.counts[kPositions] == 0 && (census.faces > 0 || !has_only_comments()))
      throw_error(Cause::kBadData, "it has no vertices: no line starts with 'v'");
    for (const List list : {kPositions, kTextures, kNormals}) {
      // Many writers number normals and texture coordinates that they do not write.
      const auto [index, offset] = census.highest[list];
      if (index <= census.counts[list] || census.counts[list] == 0) continue;
      const std::string message = fmt::format("the index {} is beyond the file's {} lines of '{}'", index,
                                              census.counts[list], std::array{"v", "vt", "vn"}[list]);
      if (list == kTextures && walk.contents == nullptr) {
        pass.note(message);  // Only a conversion uses them.
        continue;
      }
      fail_at_line({Cause::kBadData, message}, file_, offset, dialect_.line_end);
    }
    census_ = census;
  }

  void offer_whole(Pass& pass) const {
    if (!mesh_) {
      Pass::Setup setup = pass.setup();
      setup.on_vertices = nullptr;
      setup.on_faces = nullptr;
      Pass reading(std::move(setup));
      Contents contents;
      run(reading, {file_, dialect_, reading, nullptr, &contents});
      mesh_.emplace(contents, census_);
    }
    offer_mesh(pass, mesh_->vertices, mesh_->features);
    pass.offer(mesh_->faces);
  }

  const InputFile& file_;
  TextStart start_;
  Dialect dialect_;
  mutable Census census_;
  mutable std::optional<Mesh> mesh_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& /*options*/) {
  return std::make_unique<ObjDocument>(file);
}

}  // namespace vexform::formats::obj

#include "vexform/client/formats/conversion.h"

#include <fmt/format.h>

#include <atomic>

#include "vexform/client/formats/field_meanings.h"

namespace vexform::formats {
namespace {

// From the source's position and normal, wherever they lie, to the geometry of Rows.
Layout layout_for(const Layout& source, const Schema& schema, Chunk& chunk) {
  std::vector attributes = {*source.position()};
  attributes[0].output = AttributeStorage::adjacent({schema.positions});
  if (schema.normals) {
    attributes.push_back(*std::ranges::find(source.attributes(), Role::kNormal, &Attribute::role));
    attributes[1].output = AttributeStorage::adjacent(
        {Scalar::kFloat32}, {0, static_cast<std::uint16_t>(4 * size_of(schema.positions))});
  }
  std::vector<std::uint32_t> strides = keep_arrays_of(attributes, source, chunk);
  return {std::move(strides),
          {static_cast<std::uint32_t>(Rows::stride_for(schema.positions))},
          std::move(attributes)};
}

// Vertices and faces take a pass each, since a file can have them in any order.
class Conversion {
 public:
  Conversion(const Source& source, const Pass::Setup& writing, Target& target, Scalar positions)
      : source_(source), writing_(writing), target_(target), schema_{positions} {}

  Converted run() {
    Pass::Setup vertices = reading();
    vertices.positions_only = target_.can.faces;  // The other pass checks the rest.
    vertices.on_vertices = [this](const Vertices& some) { return take(some); };
    walk(std::move(vertices));
    std::call_once(begun_, [this] { begin(); });
    if (result_.report.backend == Backend::kAuto)  // An empty call names the backend.
      result_.report = writing_.engine.transform({}, Layout::packed(Role::kXyz, schema_.positions), {}, {},
                                                 writing_.make_context());
    if (target_.can.faces) write_faces();
    written_ = 0;
    append(target_.header(schema_, vertices_));
    note_what_is_lost();
    return result_;
  }

 private:
  [[nodiscard]] Pass::Setup reading() const {
    Pass::Setup setup = writing_;
    setup.output = nullptr;
    setup.zero_policy = ZeroPolicy::kTransform;  // The policy is applied here, around the transform.
    setup.all_properties = target_.can.normals;
    return setup;
  }

  void walk(Pass::Setup setup) {
    Pass pass(std::move(setup));
    source_.document().walk(pass);
  }

  void begin() { written_ = target_.header(schema_, 0).size(); }

  void append(std::string_view bytes) {
    if (bytes.empty()) return;  // A target in memory has no file.
    writing_.output->write(std::exchange(written_, written_ + bytes.size()), std::as_bytes(std::span(bytes)));
  }

  void plan_auxiliary_columns(const Layout& source) {
    const AuxiliaryFields fields = find_auxiliary_fields(schema_.columns, writing_);
    result_.notes.append_range(fields.notes);
    if (fields.groups.empty()) return;
    if (writing_.transform.projective()) {
      throw_error(Cause::kBadData,
                  "its field {} cannot be converted under a projective chain; transform it first",
                  quote(schema_.columns[fields.groups[0].columns[0]].name));
    }
    const std::vector strides(source.input_strides().begin(), source.input_strides().end());
    auxiliary_layout_.emplace(strides, strides, fields.make_attributes(schema_.columns),
                              std::vector<PassthroughRange>(), fields.maps);
  }

  // In place, before the target reads them.
  void transform_auxiliary_columns(Chunk chunk) const {
    if (!auxiliary_layout_) return;
    std::ranges::transform(chunk.inputs, chunk.outputs.begin(),
                           [](const std::byte* input) { return const_cast<std::byte*>(input); });
    writing_.engine.transform(writing_.transform, *auxiliary_layout_, chunk,
                              {.allow_precision_loss = writing_.keeps_precision}, writing_.make_context());
  }

  InOrder take(const Vertices& some) {
    std::call_once(begun_, [&] {
      schema_.normals = target_.can.normals &&
                        std::ranges::contains(some.layout.attributes(), Role::kNormal, &Attribute::role);
      schema_.columns = target_.choose(some.columns);
      if (writing_.output != nullptr && std::ranges::contains(schema_.columns, "rot_0", &Column::name) &&
          std::ranges::contains(schema_.columns, "scale_0", &Column::name))
        throw_error(Cause::kBadData,
                    "it has the properties of Gaussian splats, which are transformed only from PLY to PLY");
      plan_auxiliary_columns(some.layout);
      begin();
    });
    transform_auxiliary_columns(some.chunk);
    std::vector<std::byte> geometry(some.chunk.count * Rows::stride_for(schema_.positions));
    Chunk chunk = some.chunk;
    chunk.outputs = {geometry.data()};
    chunk.memory = Memory::kHost;
    const Layout layout = layout_for(some.layout, schema_, chunk);
    const HiddenZeros zeros(writing_.zero_policy, writing_.zero_counter.get(), layout, chunk);
    Report report = writing_.engine.transform(
        writing_.transform, layout, chunk,
        {.divide = true, .allow_precision_loss = true, .arithmetic = writing_.arithmetic},
        writing_.make_context());
    zeros.restore();
    report.tally.non_finite -= zeros.get_nan_count();
    return [this, report, encoded = target_.encode({schema_, geometry.data(), some})] {
      result_.report.merge(report);
      if (writing_.on_tally) writing_.on_tally(result_.report.tally);
      vertices_ += report.tally.records;
      append(target_.add_vertices(encoded));
    };
  }

  void write_faces() {
    const std::uint64_t start = written_;
    do {
      written_ = start;
      Pass::Setup faces = reading();
      faces.on_faces = [this](Faces& some) {
        prepare(some);
        return [this, &some, encoded = target_.encode_faces(schema_, some)] {
          target_.add_faces(some);
          append(encoded);
        };
      };
      walk(std::move(faces));
    } while (!target_.end_faces());
  }

  void prepare(Faces& faces) {
    if (std::erase(faces.splits, 0) > 0) degenerate_ = true;
    for (const Triangle& triangle : faces.triangles) {
      if (std::ranges::max(triangle) >= vertices_ || vertices_ > std::uint64_t{1} << 31)
        throw_error(Cause::kBadData, "a face refers to vertex {} of {}, which cannot be written",
                    std::ranges::max(triangle) + 1ULL, vertices_);
    }
    if (writing_.transform.mirrors()) faces.turn_over();
  }

  void note_what_is_lost() {
    const Description input = source_.document().describe();
    std::vector<std::string> lost;
    if (input.faces > 0 && !target_.can.faces) lost.push_back(fmt::format("{} faces", input.faces));
    if (degenerate_) lost.emplace_back("faces of under three corners");
    if (input.normals && !schema_.normals) lost.emplace_back("normals");
    std::vector<std::string> properties;
    for (const std::string& name : input.properties) {
      const auto holds = [&](const Column& column) { return column.name == name || column.part_of == name; };
      if (!names_geometry(name) && std::ranges::none_of(schema_.columns, holds))
        properties.push_back(replace_control_characters(name));
    }
    if (!properties.empty()) lost.push_back(fmt::format("the properties {}", fmt::join(properties, " ")));
    lost.append_range(input.extras);
    if (!lost.empty())
      result_.notes.push_back(fmt::format("the conversion left out {}", fmt::join(lost, "; ")));
  }

  const Source& source_;
  const Pass::Setup& writing_;
  Target& target_;
  Schema schema_;
  std::optional<Layout> auxiliary_layout_;
  std::once_flag begun_;
  std::uint64_t written_ = 0;
  std::uint64_t vertices_ = 0;
  std::atomic<bool> degenerate_ = false;
  Converted result_;
};

}  // namespace

Converted convert(const Source& source, const Pass::Setup& writing, Target& target, Scalar positions) {
  return Conversion(source, writing, target, positions).run();
}

}  // namespace vexform::formats

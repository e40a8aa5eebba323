#include "operands.h"

#include "vexform/client/formats/table.h"

namespace vexform::python {
namespace {

constexpr std::string_view kReadings =
    "Say which: layout=\"xyzw\" for homogeneous points, or layout=\"xyz\" to leave the fourth column as it "
    "is";

Shape new_array_for(const Shape& input, std::size_t columns) {
  const Scalar type = input.type == Scalar::kFloat32 ? input.type : Scalar::kFloat64;
  return {type, false, columns, static_cast<std::int64_t>(columns * size_of(type)), size_of(type)};
}

// A row is one record if its columns lie in order within it. Otherwise each column is an array.
void add_columns(const Shape& shape, std::size_t columns, bool normals, formats::Table& table,
                 std::vector<std::pair<bool, std::int64_t>>& starts) {
  const std::int64_t extent =
      (static_cast<std::int64_t>(columns - 1) * shape.column_stride) + size_of(shape.type);
  const bool records = shape.column_stride >= size_of(shape.type) &&
                       extent <= std::min<std::int64_t>(shape.row_stride, kMaxRecordBytes);
  for (std::size_t c = 0; c < columns; ++c) {
    const std::int64_t offset = static_cast<std::int64_t>(c) * shape.column_stride;
    if (c == 0 || !records) {
      table.strides.push_back(shape.row_stride);
      starts.emplace_back(normals, offset);
    }
    table.cells.push_back(
        {{shape.type, shape.big_endian},
         {static_cast<std::uint16_t>(starts.size() - 1), static_cast<std::uint16_t>(records ? offset : 0)}});
  }
}

}  // namespace

Operands::Operands(const Given& given)
    : points_(given.points, "points", false),
      normals_(given.normals, "normals", false),
      out_(given.out, "out", true),
      normals_out_(given.normals_out, "the normals' out", true),
      guessed_(!given.layout && points_.shape.columns == 4) {
  if (!points_) throw_error(Cause::kBadArgument, "points is None");
  if (normals_) normals_.check_matches(points_, 3);
  if (out_) out_.check_matches(points_, points_.shape.columns);
  if (normals_out_) normals_out_.check_matches(points_, 3);
  if (guessed_ && device())
    throw_error(Cause::kBadArgument,
                "points has four columns, of which the last could be w or something else. {}", kReadings);

  // Making a layout takes as long as transforming a thousand points, and the next call is often like this
  // one.
  static std::shared_ptr<const Arrangement> last;
  const Key key{{points_.shape, normals_.shape, out_.shape, normals_out_.shape},
                role_for(given.layout),
                given.whole || device()};
  if (!last || last->key != key) last = std::make_shared<const Arrangement>(arrange(key));
  arrangement_ = last;

  chunk_.count = points_.rows;
  for (std::size_t a = 0; const auto& [of_normals, offset] : arrangement_->inputs)
    chunk_.inputs[a++] = (of_normals ? normals_ : points_).data + offset;
  for (std::size_t a = 0; const auto& [of_normals, offset] : arrangement_->outputs) {
    if (out_) chunk_.outputs[a++] = (of_normals ? normals_out_ : out_).data + offset;
  }
  if (!device()) return;
  chunk_.memory = Memory::kDevice;
  chunk_.stream = std::bit_cast<void*>(View::kStream);
}

Role Operands::role_for(std::optional<std::string_view> layout) const {
  constexpr auto kNames = std::to_array<std::string_view>({"xy", "xyz", "xyzw"});
  const std::size_t columns = points_.shape.columns;
  const std::size_t wanted = layout ? choice("layout", *layout, kNames) + 2 : columns;
  if (wanted > columns)
    throw_error(Cause::kBadArgument, "points has {} columns, and the layout needs {}", columns, wanted);
  if (wanted > 4) {
    throw_error(Cause::kBadArgument, "points has {} columns; expected 2, 3 or 4. {}", columns,
                points_.rows <= 4 && columns > 9 ? "If each row is an axis, pass points.T"
                                                 : "Pass layout=\"xyz\" if the first three are the position");
  }
  return static_cast<Role>(wanted - 2);
}

Operands::Arrangement Operands::arrange(const Key& key) {
  const auto& [points, normals, out, normals_out] = key.shapes;
  const std::size_t columns = key.whole ? points.columns : components_of(key.role);
  if (columns > kMaxRecordBytes / sizeof(double))
    throw_error(Cause::kBadArgument, "{} columns are too many", columns);
  std::vector<formats::Group> groups = {{key.role, {0, 1, 2, 3}}};
  groups[0].columns.resize(components_of(key.role));
  formats::Table from;
  formats::Table to;
  std::vector<Start> inputs;
  std::vector<Start> outputs;
  add_columns(points, columns, false, from, inputs);
  add_columns(out.columns > 0 ? out : new_array_for(points, columns), columns, false, to, outputs);
  if (normals.columns > 0) {
    groups.push_back({Role::kNormal, {columns, columns + 1, columns + 2}});
    add_columns(normals, 3, true, from, inputs);
    add_columns(normals_out.columns > 0 ? normals_out : new_array_for(normals, 3), 3, true, to, outputs);
  }
  if (std::max(inputs.size(), outputs.size()) > kMaxArrays)
    throw_error(Cause::kBadArgument, "only {} columns can lie apart, as in Fortran order; pass points[:, :3]",
                kMaxArrays);
  return {key, formats::layout_between(from, to, groups), std::move(inputs), std::move(outputs)};
}

void Operands::check_passing() const {
  const Shape& shape = points_.shape;
  const Scalar type = out_.shape.type;
  if (type == shape.type || (type == Scalar::kFloat64 && size_of(shape.type) <= 4)) return;
  for (std::size_t column = components_of(arrangement_->key.role); column < shape.columns; ++column) {
    const std::byte* first = points_.data + (static_cast<std::int64_t>(column) * shape.column_stride);
    if (device() || formats::first_that_does_not_fit({shape.type, shape.big_endian}, first, shape.row_stride,
                                                     points_.rows, type))
      throw_error(Cause::kPrecisionLost,
                  "column {} would be rounded as {}; pass points[:, :3], or name the dtype to allow it",
                  column, name_of(type));
  }
}

void Operands::check_guess() const {
  if (!guessed_) return;
  const Shape& shape = points_.shape;
  const auto other =
      formats::first_that_is_not_one({shape.type, shape.big_endian}, points_.data + (3 * shape.column_stride),
                                     shape.row_stride, points_.rows);
  if (other)
    throw_error(Cause::kBadArgument,
                "row {} has {} in its fourth column, which could be w or something else. {}", other->first,
                other->second, kReadings);
}

}  // namespace vexform::python

#include "vexform/client/formats/npy/npy.h"

#include <fmt/format.h>

#include <algorithm>

#include "vexform/client/formats/field_meanings.h"
#include "vexform/client/formats/npy/structured.h"
#include "vexform/client/formats/table.h"
#include "vexform/client/formats/transposed.h"
#include "vexform/core/error.h"

namespace vexform::formats::npy {
namespace {

class NpyDocument final : public Document {
 public:
  NpyDocument(const InputFile& file, Header header, const ReadOptions& options)
      : file_(file), header_(std::move(header)), names_(options.columns), named_(!names_.empty()) {
    const std::uint64_t width = header_.shape.empty() ? 0 : header_.shape.back();
    if (named_ && names_.size() != width)
      throw_error(Cause::kBadArgument, "--columns has {} names, and the array has {} columns", names_.size(),
                  width);
    if (!named_) {
      if (width < 2 || width > 4) {
        throw_error(Cause::kBadData, "its shape is ({}); expected N x 2, N x 3 or N x 4. {}",
                    fmt::join(header_.shape, ", "),
                    header_.shape.size() == 2 && header_.shape[0] <= 4 && width > 9
                        ? "Save it transposed"
                        : "Name the columns, as in --columns x,y,z,nx,ny,nz");
      }
      names_ = {"x", "y", "z", "w"};
      names_.resize(width);
    }
    rows_ = elements_in(std::span(header_.shape).first(header_.shape.size() - 1));
    groups_ = groups_of(names_, kByOption);
  }

  [[nodiscard]] Description describe() const override {
    return {.format = header_.fortran_order ? "NPY, Fortran order" : "NPY",
            .vertices = rows_,
            .positions = header_.encoding,
            .normals = groups_.size() > 1,
            .properties = names_};
  }

  void walk(Pass& pass) const override {
    // All columns share one type, and integers cannot hold a normal.
    const bool asked = pass.widening() != Widening::kNone;
    std::vector<std::string> available_names = names_;
    for (const Group& group : groups_) {
      for (const std::size_t column : group.columns) available_names[column].clear();
    }
    const AuxiliaryFields fields = plan_auxiliary_fields(available_names, pass);
    const bool widens =
        asked || (groups_.size() + fields.groups.size() > 1 && is_integer(header_.encoding.type));
    if (widens && !asked)
      pass.note("the array was widened to float64, because integers cannot hold directions");
    pass.write(header_for(pass, widens));
    FixedRecords records{"row", header_.text.size(), rows_, layout(widens, fields)};
    records.has_viewpoint = fields.has_viewpoint();
    records.columns = columns();
    if (!named_ && names_.size() == 4)
      records.prepare = [this](const Range& rows, const std::byte* bytes) { check_w_is_one(rows, bytes); };
    if (widens && named_ && is_integer(header_.encoding.type) && size_of(header_.encoding.type) == 8)
      records.prepare = [this](const Range& rows, const std::byte* bytes) {
        check_others_fit_double(rows, bytes);
      };
    if (header_.fortran_order) transpose(pass, records);
    pass.copy_rest(pass.run(records), "the array");
  }

 private:
  std::string header_for(Pass& pass, bool widens) const {
    const std::uint64_t kept = pass.kept().value_or(rows_);
    if (!pass.kept()) return widens ? header_.widened() : header_.text;
    if (header_.shape.size() != 2) pass.note("the points that are left are one list, not a grid");
    return matrix_header({widens ? Scalar::kFloat64 : header_.encoding.type, header_.encoding.big_endian},
                         kept, names_.size(), header_.fortran_order);
  }

  [[nodiscard]] std::vector<Column> columns() const {
    std::vector<Column> others;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (!is_grouped(groups_, column))
        others.push_back({names_[column], header_.encoding.type, header_.encoding,
                          place_of(column, header_.encoding.type)});
    }
    return others;
  }

  // In Fortran order the columns follow one another.
  void transpose(Pass& pass, FixedRecords& records) const {
    const std::size_t width = names_.size();
    pass.check_present(records.name, records.offset, rows_, records.layout.input_bytes());
    const Transposed input{std::vector(width, records.layout.input_bytes() / width), rows_};
    const Transposed output{std::vector(width, records.layout.output_bytes() / width),
                            pass.kept().value_or(rows_)};
    records.packed_bytes = rows_ * records.layout.input_bytes();
    records.make_unpack = [this, input] {
      return [this, input](const Range& rows, std::byte* to) {
        input.gather(rows, to,
                     [&](std::uint64_t at, auto bytes) { file_.read(header_.text.size() + at, bytes); });
      };
    };
    records.pack = [&pass, output, start = pass.reserve(output.count * records.layout.output_bytes())](
                       const Range& rows, std::span<const std::byte> results) {
      output.scatter(rows, results.data(),
                     [&](std::uint64_t at, auto bytes) { pass.setup().output->write(start + at, bytes); });
      return std::string();
    };
  }

  [[nodiscard]] static FieldLocation place_of(std::size_t column, Scalar type) {
    return {0, static_cast<std::uint16_t>(column * size_of(type))};
  }

  [[nodiscard]] std::uint32_t stride_of(Scalar type) const { return names_.size() * size_of(type); }

  [[nodiscard]] Table table_of(Scalar type) const {
    if (names_.size() * sizeof(double) > kMaxRecordBytes)
      throw_error(Cause::kBadData, "{} columns are too many", names_.size());
    Table table{{stride_of(type)}};
    for (std::size_t column = 0; column < names_.size(); ++column)
      table.cells.push_back({{type, header_.encoding.big_endian}, place_of(column, type)});
    return table;
  }

  [[nodiscard]] Layout layout(bool widens, const AuxiliaryFields& fields) const {
    std::vector<Group> groups = groups_;
    groups.append_range(fields.groups);
    const Scalar type = header_.encoding.type;
    return layout_between(table_of(type), table_of(widens ? Scalar::kFloat64 : type), groups, fields.maps);
  }

  void check_w_is_one(const Range& rows, const std::byte* bytes) const {
    const Scalar type = header_.encoding.type;
    const auto other = first_that_is_not_one(header_.encoding, bytes + place_of(3, type).offset,
                                             stride_of(type), rows.count);
    if (!other) return;
    throw_error(Cause::kBadData,
                "row {} has {} in its fourth column, which could be w or something else. Say which: "
                "--columns x,y,z,w for homogeneous points, or --columns x,y,z,intensity to leave it as it is",
                rows.first + other->first, other->second);
  }

  // Timestamps in nanoseconds, for one, have more digits than a double.
  void check_others_fit_double(const Range& rows, const std::byte* bytes) const {
    for (const Column& other : columns()) {
      const auto row = first_that_does_not_fit(header_.encoding, bytes + other.place.offset,
                                               stride_of(other.type), rows.count, Scalar::kFloat64);
      if (!row) continue;
      throw_error(Cause::kBadData,
                  "the results need float64, which cannot hold a value in another column of row {}. "
                  "Save the coordinates apart, or pass --precision keep to round them",
                  rows.first + *row);
    }
  }

  const InputFile& file_;
  Header header_;
  std::vector<std::string> names_;
  bool named_;
  std::uint64_t rows_ = 1;
  std::vector<Group> groups_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options) {
  Header header = read_header(file);
  if (!header.fields.empty()) return open_structured(std::move(header), options);
  return std::make_unique<NpyDocument>(file, std::move(header), options);
}

}  // namespace vexform::formats::npy

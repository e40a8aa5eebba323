#include "vexform/client/formats/xyz/xyz.h"

#include <atomic>

#include "vexform/client/formats/decomposition.h"
#include "vexform/client/formats/xyz/columns.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::xyz {
namespace {

std::string name_of(const Punctuation& punctuation) {
  constexpr auto kNames = std::to_array<std::string_view>({"semicolons", "tabs", "bars", "commas", "spaces"});
  return fmt::format("text, with {}{}", kNames[kSeparators.find(punctuation.between)],
                     punctuation.point == ',' ? " and decimal commas" : "");
}

bool changes_normals(const Transform& transform) {
  const double scale = transform.matrix()[0][0];
  return transform.projective() || scale <= 0 ||
         linear_part(transform) != Linear{{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}};
}

class TableDocument final : public Document {
 public:
  TableDocument(const InputFile& file, const ReadOptions& options)
      : file_(file), pts_(extension_of(file.path()) == ".pts") {
    const Sample sample(file);
    offset_ = sample.rows_offset();
    for (const Sample::Line& line : sample.preamble()) {
      std::uint64_t count = 0;
      const auto [end, error] = std::from_chars(line.text.begin(), line.text.end(), count);
      if (error != std::errc() || line.numeric() != 1 ||
          std::ranges::count(line.cells, "") + 1 != std::ssize(line.cells) ||
          line.cells[0].size() != static_cast<std::size_t>(end - line.text.begin()))
        continue;
      count_ = count;
      count_text_ = {sample.offset_of(line), line.cells[0].size()};
    }
    if (!sample.rows().empty()) {
      format_ = format_of(file, sample, options);
      format_.has_counts = count_.has_value();
      return;
    }
    if (!sample.preamble().empty() && count_ != 0 && !has_header(sample))
      throw_error(Cause::kBadData,
                  "no line has the numbers of a point, parted by spaces, tabs, commas or semicolons");
    if (!sample.preamble().empty() && sample.preamble().back().numeric() > 0 && count_ != 0)
      throw_error(Cause::kBadData, "it is truncated: its last line is not a whole point");
    format_ = {{.names = {"x", "y", "z"}, .groups = {{Role::kXyz, {0, 1, 2}}}, .types = {{}, {}, {}}}};
  }

  [[nodiscard]] Description describe() const override {
    Description description{.format = name_of(format_.punctuation),
                            .vertices = vertices_,
                            .positions = {Scalar::kFloat64},
                            .normals = format_.groups.size() > 1,
                            .properties = format_.names,
                            .is_scan_format = true,
                            .read_as_doubles = true};
    std::erase(description.properties, "");
    if (format_.has_inferred_normals) description.inferred_columns = format_.names;
    return description;
  }

  void walk(Pass& pass) const override {
    if (format_.has_ambiguous_unit_vectors && pass.setup().side_files != nullptr &&
        changes_normals(pass.transform())) {
      throw_error(Cause::kBadData,
                  "some of its unnamed columns are unit vectors, which could be normals or colors. Name all "
                  "its columns, as in --columns x,y,z,nx,ny,nz or --columns x,y,z,red,green,blue");
    }
    if (format_.has_inferred_normals && pass.writes())
      pass.note("three unnamed columns are unit vectors, and were transformed as normals");
    std::string head = file_.head(offset_);
    if (const auto kept = pass.kept(); kept && declared_ == vertices_)
      head.replace(count_text_.first, count_text_.count, std::to_string(*kept));
    pass.write(head);
    std::atomic<std::uint64_t> declared = count_.value_or(0);
    pass.run(text_rows(format_, pass, offset_, VariableRecords::kRest, false,
                       [&](std::uint64_t count) { declared += count; }));
    if (pass.kept()) return;
    vertices_ = pass.vertices();
    if (count_) declared_ = declared;
    // Elsewhere, a lone number may be a title.
    if (pts_ && vertices_ < declared)
      throw_error(Cause::kBadData, "it is truncated: it has {} of the {} points that it declares", vertices_,
                  declared.load());
  }

 private:
  const InputFile& file_;
  bool pts_;
  std::uint64_t offset_;
  TableFormat format_;
  std::optional<std::uint64_t> count_;  // On a line above the rows.
  Range count_text_;

  // These show only after a pass.
  mutable std::uint64_t vertices_ = 0;
  mutable std::optional<std::uint64_t> declared_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options) {
  return std::make_unique<TableDocument>(file, options);
}

bool holds_points(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  constexpr auto kOthers = std::to_array<std::string_view>({"calib", "poses", "readme", "licen"});
  if (std::ranges::any_of(kOthers, [&](std::string_view start) { return name.starts_with(start); }))
    return false;
  try {
    const Sample sample{InputFile(path)};
    const auto rows = sample.rows();
    const auto is_corner = [](const Sample::Line& row) {
      return std::ranges::equal(row.numbers, kIdentity[3], {},
                                [](const auto& number) { return number ? number->value : NAN; });
    };
    if (rows.empty() || (rows.size() == 4 && is_corner(rows[3]))) return false;
    return has_header(sample) || 2 * rows[0].numeric() > rows[0].cells.size();
  } catch (const Error& error) {
    return error.cause() != Cause::kBadData;
  }
}

}  // namespace vexform::formats::xyz

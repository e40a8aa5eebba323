#include "vexform/client/formats/pcd/pcd.h"

#include <fmt/format.h>

#include "vexform/client/formats/pcd/compressed.h"
#include "vexform/client/formats/pcd/viewpoint.h"
#include "vexform/client/formats/text/rows.h"

namespace vexform::formats::pcd {
namespace {

bool is_packed_colour(std::string_view name, Scalar type) {
  return (name == "rgb" || name == "rgba") && size_of(type) == 4;
}

// A packed colour is the bytes blue, green, red and alpha, whatever type it is said to have.
std::vector<Column> with_colours_apart(const std::vector<Column>& columns) {
  std::vector<Column> apart;
  for (const Column& column : columns) {
    if (!is_packed_colour(column.name, column.type)) {
      apart.push_back(column);
      continue;
    }
    for (std::size_t c = 0; c < column.name.size(); ++c) {
      const FieldLocation place = {
          0, static_cast<std::uint16_t>(column.place.offset + std::array{2, 1, 0, 3}[c])};
      apart.push_back({std::array{"red", "green", "blue", "alpha"}[c],
                       Scalar::kUint8,
                       {Scalar::kUint8},
                       place,
                       0,
                       std::nullopt,
                       column.name});
    }
  }
  return apart;
}

class PcdDocument final : public Document {
 public:
  PcdDocument(const InputFile& file, const ReadOptions& options)
      : file_(file),
        header_(file),
        structure_(header_.members, kByHeader),
        moves_viewpoint_(options.move_viewpoint) {
    if (header_.storage == Storage::kCompressed) compressed_.emplace(file, header_, structure_);
    if (header_.storage == Storage::kAscii) rows_ = row_format();
  }

  [[nodiscard]] Description describe() const override {
    Description description = structure_.describe();
    description.format = fmt::format("PCD, {}", kStorageNames[static_cast<std::size_t>(header_.storage)]);
    description.vertices = header_.points;
    description.is_scan_format = true;
    description.read_as_doubles = header_.storage == Storage::kAscii;
    if (description.positions.type == Scalar::kFloat32) description.doubles = Doubles::kOnRequest;
    if (header_.organised())
      description.extras.push_back(fmt::format("the grid of {} by {}", header_.width, header_.height));
    return description;
  }

  void walk(Pass& pass) const override {
    const bool keeps_places = header_.organised() && pass.writes() && pass.kept();
    if (keeps_places && is_integer(describe().positions.type))
      throw_error(Cause::kBadData,
                  "it is organised, and its integer coordinates cannot mark a culled point as NaN");
    if (pass.writes()) pass.write(header_.with(changes(pass, keeps_places)));
    if (keeps_places) pass.note("the cloud keeps its grid, with NaN for the points that were culled");
    const std::uint64_t end =
        header_.storage == Storage::kAscii ? walk_text(pass, keeps_places) : walk_binary(pass, keeps_places);
    pass.copy_rest(end, "the points that the header declares");
  }

 private:
  std::uint64_t walk_text(Pass& pass, bool keeps_places) const {
    VariableRecords records = text_rows(rows_, pass, header_.text.size(), header_.points, keeps_places);
    records.columns = with_colours_apart(records.columns);
    return pass.run(records);
  }

  std::uint64_t walk_binary(Pass& pass, bool keeps_places) const {
    FixedRecords records = structure_.make_records("point", header_.text.size(), header_.points, pass);
    records.columns = with_colours_apart(records.columns);
    records.keeps_places = keeps_places;
    if (keeps_places) {
      records.prepare = [&, position = *records.layout.position()](const Range& points, std::byte* bytes) {
        for (std::uint64_t i = points.first; i < points.end(); ++i, bytes += structure_.stride()) {
          for (std::size_t c = 0; !pass.setup().kept->has(i) && c < position.components(); ++c)
            encode(position.input.encoding, c, NAN, bytes + position.input.locations[c].offset);
        }
      };
    }
    return compressed_ ? compressed_->run(pass, std::move(records)) : pass.run(records);
  }

  std::map<std::string, std::string> changes(Pass& pass, bool keeps_places) const {
    std::map<std::string, std::string> changed;
    if (const auto kept = pass.kept(); kept && !keeps_places && kept != header_.points)
      changed = {{"width", std::to_string(*kept)}, {"height", "1"}, {"points", std::to_string(*kept)}};
    if (pass.widening() != Widening::kNone) {
      for (const auto& [keyword, word] : {std::pair("size", "8"), std::pair("type", "F")}) {
        std::vector<std::string_view> words = header_.words(keyword);
        words.resize(header_.members.size(), *word == '8' ? "4" : "F");
        for (const std::size_t column : structure_.find_widened_members(pass)) words[column] = word;
        changed[keyword] = fmt::format("{}", fmt::join(words, " "));
      }
    }
    if (moves_viewpoint_) changed["viewpoint"] = moved_viewpoint(header_.words("viewpoint"), pass);
    return changed;
  }

  [[nodiscard]] RowFormat row_format() const {
    RowFormat format{.line_end = header_.line_end, .whole_rows = true};
    for (const Member& member : header_.members) {
      const Scalar type = member.encoding.value_or(Encoding()).type;
      if (member.count() == 1 && is_packed_colour(member.name, type)) format.packed = format.names.size();
      format.names.insert(format.names.end(), member.count(), member.name);
      format.types.resize(format.names.size(),
                          member.count() == 1 && !member.name.empty() ? std::optional(type) : std::nullopt);
    }
    format.groups = groups_of(format.names, kByHeader);
    const std::string start = file_.head(header_.text.size() + 256);
    if (start.find(',', header_.text.size()) != std::string::npos) format.punctuation.between = ',';
    return format;
  }

  const InputFile& file_;
  Header header_;
  Structure structure_;
  bool moves_viewpoint_;
  RowFormat rows_;
  std::optional<Compressed> compressed_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options) {
  return std::make_unique<PcdDocument>(file, options);
}

}  // namespace vexform::formats::pcd

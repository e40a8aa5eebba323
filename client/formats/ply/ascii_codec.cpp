#include <fmt/format.h>

#include "vexform/client/formats/ply/codecs.h"
#include "vexform/client/formats/text/respelling.h"
#include "vexform/core/string_utils.h"

// A record is a line, or two if the first record is. Blank lines, the spacing and every word that holds no
// geometry stay as typed.

namespace vexform::formats::ply {
namespace {

// RealSense puts each vertex's color on a line of its own. Returns the number of values on the first of two
// lines, or 0 if a record is one line.
std::size_t find_line_break(const Element& element, const InputFile& file, std::uint64_t offset) {
  if (element.name != "vertex" ||
      std::ranges::any_of(element.properties, [](const Property& p) { return p.count_type.has_value(); }))
    return 0;
  std::string text(std::min<std::uint64_t>(file.size() - offset, 512), '\0');
  file.read(offset, std::as_writable_bytes(std::span(text)));
  const std::vector<std::string_view> lines = split(text, "\r\n");
  if (lines.size() < 2) return 0;
  const std::size_t first_count = split(lines[0], " \t").size();
  const std::size_t second_count = split(lines[1], " \t").size();
  return first_count >= 3 && second_count > 0 && first_count + second_count == element.properties.size()
             ? first_count
             : 0;
}

class AsciiCodec final : public Codec {
 public:
  AsciiCodec(const Plan& plan, const std::optional<Layout>& layout, const InputFile& file, char line_end,
             const Transform& transform, std::size_t line_break)
      : plan_(plan),
        file_(file),
        line_break_(line_break),
        dialect_{line_end},
        respelling_(transform),
        lists_(plan.treatments.size()) {
    std::vector<int> digits;
    for (const Geometry& geometry : plan.geometry) {
      const bool single =
          geometry.input.type == Scalar::kFloat32 && !(plan.wants_doubles && is_position(geometry.role));
      digits.push_back(single ? kSingleDigits : kDoubleDigits);
    }
    if (layout) table_ = &respelling_.add_table(plan.staged_layout(true, true), digits);
    reshape_ = plan.reshaping(plan.slots * sizeof(double), plan.staged_attributes(true));
  }

  Chunk decode(const Block& block) override {
    respelling_.clear();
    faces.clear();
    read_lines(file_, block, dialect_, plan_.element.name, [&](Words& words) {
      while (words.start_line()) read_record(words);
    });
    const Chunk chunk = table_ != nullptr ? table_->chunk() : Chunk();
    if (reshape_) reshape_({0, chunk.count}, const_cast<std::byte*>(chunk.inputs[0]));
    return chunk;
  }

  std::span<const std::byte> encode(const Block& block) override { return respelling_.encode(block); }

 private:
  static void start_second_line(Words& words) {
    if (words.more() || !words.start_line())
      throw_error(Cause::kBadData, "it is not on two lines, as the first vertex is");
  }

  // Some writers append an undeclared color to a face.
  void end_record(Words& words) const {
    while (plan_.element.name == "face" && plan_.geometry.empty() && words.more()) words.next();
    if (words.more())
      throw_error(Cause::kBadData, "{} is one value more than the header declares",
                  quote(view(words.next())));
  }

  void read_record(Words& words) {
    Typed* record = table_ != nullptr ? table_->add_record() : nullptr;
    std::size_t corners = 0;
    for (std::uint32_t p = 0; p < plan_.treatments.size(); ++p) {
      const Treatment& treatment = plan_.treatments[p];
      if (p == line_break_ && p > 0) start_second_line(words);
      if (treatment.kind == Treatment::kComponent || treatment.kind == Treatment::kColumn) {
        respelling_.read(words, *table_, record, treatment.slot, 1);
      } else if (plan_.element.properties[p].count_type) {
        read_list(words, p);
        if (treatment.kind == Treatment::kCorners) corners = lists_[p].size();
      } else {
        words.next();
      }
    }
    end_record(words);
    for (std::size_t p = 0; plan_.rewinds && corners > 1 && p < lists_.size(); ++p) {
      const Treatment::Kind kind = plan_.treatments[p].kind;
      if (kind == Treatment::kCorners || kind == Treatment::kPerCorner)
        reverse_corners(lists_[p], plan_.items_per_corner(p, lists_[p].size(), corners), held_);
    }
  }

  void read_list(Words& words, std::uint32_t p) {
    const Treatment::Kind kind = plan_.treatments[p].kind;
    std::int64_t count = 0;
    const char* start = words.next_integer(count).data();
    if (count < 0) throw_error(Cause::kBadData, "a list has a length of {}", count);
    lists_[p].clear();
    indices_.clear();
    for (std::int64_t i = 0, index = 0; i < count; ++i) {
      lists_[p].push_back(kind == Treatment::kCorners || kind == Treatment::kStrips
                              ? words.next_integer(index)
                              : words.next());
      if (kind == Treatment::kCorners) plan_.check_index(index);
      if (kind == Treatment::kStrips || plan_.wants_faces) indices_.push_back(index);
    }
    if (kind == Treatment::kCorners && plan_.wants_faces)
      faces.add(indices_.size(), [&](std::size_t i) { return indices_[i]; });
    if (kind != Treatment::kStrips) return;
    const std::vector<std::int64_t> treated = plan_.treat_strips(p, indices_);
    if (plan_.wants_faces) add_strips(treated, faces);
    if (treated != indices_)
      respelling_.replace({start, words.position()},
                          fmt::format("{} {}", treated.size(), fmt::join(treated, " ")));
  }

  const Plan& plan_;
  const InputFile& file_;
  std::size_t line_break_;  // See find_line_break.
  Dialect dialect_;
  Respelling respelling_;
  Respelling::Table* table_ = nullptr;
  std::function<void(const Range&, std::byte*)> reshape_;

  // Of the record being read.
  std::vector<std::vector<Word>> lists_;
  std::vector<std::int64_t> indices_;
  std::string held_;
};

}  // namespace

VariableRecords ascii_records(const Plan& plan, std::uint64_t offset, const InputFile& file, char line_end,
                              const Transform& transform) {
  const auto layout = plan.geometry.empty() ? std::nullopt : std::optional(plan.staged_layout(true));
  const std::size_t line_break = find_line_break(plan.element, file, offset);
  return {replace_control_characters(plan.element.name),
          offset,
          plan.element.count,
          layout,
          [=](auto bytes, std::uint64_t most, bool at_end) {
            if (line_break == 0) return cut_lines(bytes, {line_end}, most, at_end);
            const std::uint64_t count =
                std::min(most, cut_lines(bytes, {line_end}, UINT64_MAX, at_end).records / 2);
            return VariableRecords::Cut{cut_lines(bytes, {line_end}, 2 * count, at_end).bytes, count};
          },
          [=, &plan, &file] {
            return std::make_unique<AsciiCodec>(plan, layout, file, line_end, transform, line_break);
          },
          plan.staged_columns()};
}

}  // namespace vexform::formats::ply

#include "vexform/client/formats/off/off.h"

#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/text/respelling.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::off {
namespace {

struct Header {
  std::string text;
  Dialect dialect;
  bool texture = false;
  bool colours = false;
  bool normals = false;
  bool colours_are_bytes = false;
  std::uint64_t vertices = 0;
  std::uint64_t faces = 0;
};

// [ST][C][N]OFF, which may be missing. In ModelNet's files the first count follows it with no space.
void read_keyword(Words& words, Header& header) {
  const Word word = words.next();
  if (parse_number(view(word))) {
    words.move_to(word.data());
    return;
  }
  const std::string lower = lower_case(view(word));
  std::string_view rest = lower;
  const auto take = [&](std::string_view prefix) {
    return rest.starts_with(prefix) && (rest.remove_prefix(prefix.size()), true);
  };
  header.texture = take("st");
  header.colours = take("c");
  header.normals = take("n") && !view(word).starts_with("nOFF");
  header.colours = take("c") || header.colours;
  if (!take("off") || view(word).starts_with("nOFF"))
    Words::refuse(word, "the keyword of an OFF file in three dimensions");
  words.move_to(word.data() + word.size() - rest.size());
}

std::uint64_t read_count(Words& words) {
  if (!words.start_line()) throw_error(Cause::kBadData, "it is truncated: it ends before its counts");
  if (*words.position() == 'B') throw_error(Cause::kBadData, "it is binary OFF, and only text is supported");
  std::int64_t count = 0;
  if (const Word word = words.next_integer(count); count < 0) Words::refuse(word, "a count");
  return count;
}

// Colours are from 0 to 1, or to 255 if they are typed as integers. Those of the first lines tell.
bool colours_are_bytes(Words words, const Header& header) {
  for (std::uint64_t line = 0; line < header.vertices && words.start_line(); ++line, words.skip_line()) {
    for (std::size_t word = 0; words.more() && word < (header.normals ? 9U : 6U); ++word) {
      if (parse_number(view(words.next())) > 1 && word >= (header.normals ? 6U : 3U)) return true;
    }
  }
  return false;
}

Header read_header(const InputFile& file) {
  TextStart start(file, 1 << 20);
  Header header{.dialect = {start.line_end, '#'}};
  Words words(std::span(start.head).subspan(start.offset), header.dialect);
  try {
    if (!words.start_line()) throw_error(Cause::kBadData, "it is empty");
    read_keyword(words, header);
    header.vertices = read_count(words);
    header.faces = read_count(words);
    if (words.more()) read_count(words);
    if (words.more()) throw_error(Cause::kBadData, "{} follows the three counts", quote(view(words.next())));
  } catch (const Error& error) {
    fail_at_line(error, file, words.position() - start.head.data(), start.line_end);
  }
  words.skip_line();
  header.text = start.head.substr(0, words.position() - start.head.data());
  header.colours_are_bytes = header.colours && colours_are_bytes(words, header);
  return header;
}

class VertexCodec final : public Codec {
 public:
  VertexCodec(const InputFile& file, const Header& header, const Pass& pass, const Layout& layout,
              std::size_t columns, std::atomic<bool>& unread)
      : file_(file),
        header_(header),
        respelling_(pass.transform()),
        table_(respelling_.add_table(
            layout, pass.widening() == Widening::kRequested ? kDoubleDigits : kSingleDigits)),
        numbers_((layout.input_bytes() / sizeof(double)) - columns),
        wants_colours_(columns > 0),
        unread_(!pass.writes() && pass.setup().side_files != nullptr ? &unread : nullptr) {}

  Chunk decode(const Block& block) override {
    respelling_.clear();
    read_lines(file_, block, header_.dialect, "vertex", [&](Words& words) {
      for (; words.start_line(); words.skip_line()) {
        Typed* record = table_.add_record();
        respelling_.read(words, table_, record, 0, numbers_);
        for (std::size_t c = numbers_; wants_colours_ && c < numbers_ + 3; ++c) {
          words.next_number(record[c]);
          record[c].value *= header_.colours_are_bytes ? 1 : 255;
        }
        if (unread_ != nullptr) look_for_more(words);
      }
    });
    return table_.chunk();
  }

  std::span<const std::byte> encode(const Block& block) override { return respelling_.encode(block); }

 private:
  // Such as alpha, or colours that the keyword does not declare.
  void look_for_more(Words& words) const {
    const std::size_t declared =
        3 + (header_.normals ? 3 : 0) + (header_.colours ? 3 : 0) + (header_.texture ? 2 : 0);
    for (std::size_t word = numbers_ + (wants_colours_ ? 3 : 0); word < declared && words.more(); ++word)
      words.next();
    if (words.more() && !*unread_) *unread_ = true;
  }

  const InputFile& file_;
  const Header& header_;
  Respelling respelling_;
  Respelling::Table& table_;
  std::size_t numbers_;
  bool wants_colours_;
  std::atomic<bool>* unread_;  // When converting.
};

// What follows a face's indices is its colour, and stays.
class FaceCodec final : public Codec {
 public:
  FaceCodec(const InputFile& file, const Header& header, const Pass& pass, std::atomic<bool>& coloured)
      : file_(file), header_(header), pass_(pass), coloured_(coloured) {}

  Chunk decode(const Block& block) override {
    faces.clear();
    read_lines(file_, block, header_.dialect, "face", [&](Words& words) {
      for (; words.start_line(); words.skip_line()) read_face(words);
    });
    return {};
  }

  std::span<const std::byte> encode(const Block& block) override { return block.bytes; }

 private:
  void read_face(Words& words) {
    std::int64_t corners = 0;
    if (const Word word = words.next_integer(corners); corners < 0) Words::refuse(word, "a count");
    words_.clear();
    indices_.clear();
    while (std::ssize(words_) < corners) {
      words_.push_back(words.next_integer(indices_.emplace_back()));
      check_index(indices_.back(), header_.vertices);
    }
    if (words.more() && !coloured_) coloured_ = true;
    if (pass_.wants_faces()) faces.add(indices_.size(), [&](std::size_t i) { return indices_[i]; });
    if (pass_.rewinds()) reverse_corners(words_, 1, held_);
  }

  const InputFile& file_;
  const Header& header_;
  const Pass& pass_;
  std::atomic<bool>& coloured_;
  std::vector<Word> words_;
  std::vector<std::int64_t> indices_;
  std::string held_;
};

class OffDocument final : public Document {
 public:
  explicit OffDocument(const InputFile& file) : file_(file), header_(read_header(file)) {}

  [[nodiscard]] Description describe() const override {
    Description description{.format = "OFF",
                            .vertices = header_.vertices,
                            .faces = header_.faces,
                            .positions = {Scalar::kFloat64},
                            .normals = header_.normals,
                            .properties = {"x", "y", "z"},
                            .references = "the faces of an OFF file",
                            .read_as_doubles = true};
    std::vector<std::string>& names = description.properties;
    if (header_.normals) names.insert(names.end(), {"nx", "ny", "nz"});
    if (header_.colours) names.append_range(kColours);
    if (header_.texture) names.insert(names.end(), {"s", "t"});
    if (unread_) description.extras.emplace_back("the last numbers of each vertex");
    if (coloured_faces_) description.extras.emplace_back("the faces' colours");
    return description;
  }

  void walk(Pass& pass) const override {
    const auto cut = [this](auto bytes, std::uint64_t most, bool at_end) {
      return cut_lines(bytes, header_.dialect, most, at_end);
    };
    const bool normals = header_.normals && pass.wants_normals();
    std::vector<Column> columns;
    for (std::size_t c = 0; header_.colours && pass.wants_columns() && c < 3; ++c)
      columns.push_back({kColours[c],
                         Scalar::kUint8,
                         {Scalar::kFloat64},
                         {0, static_cast<std::uint16_t>(((normals ? 6 : 3) + c) * sizeof(double))}});
    const Layout layout = normals ? staged_layout({Role::kXyz, Role::kNormal}, columns.size())
                                  : staged_layout({Role::kXyz}, columns.size());
    pass.write(header_.text);
    std::uint64_t offset = pass.run(VariableRecords{
        "vertex", header_.text.size(), header_.vertices, layout, cut,
        [&] { return std::make_unique<VertexCodec>(file_, header_, pass, layout, columns.size(), unread_); },
        columns});
    if (pass.positions_only()) return;
    offset =
        pass.run(VariableRecords{"face", offset, header_.faces, std::nullopt, cut, [&] {
                                   return std::make_unique<FaceCodec>(file_, header_, pass, coloured_faces_);
                                 }});
    pass.copy_rest(offset, "the faces that the header declares");
  }

 private:
  static constexpr std::array<const char*, 3> kColours = {"red", "green", "blue"};

  const InputFile& file_;
  Header header_;
  mutable std::atomic<bool> coloured_faces_ = false;
  mutable std::atomic<bool> unread_ = false;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& /*options*/) {
  return std::make_unique<OffDocument>(file);
}

}  // namespace vexform::formats::off

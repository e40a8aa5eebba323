#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/stl/facets.h"
#include "vexform/client/formats/text/respelling.h"
#include "vexform/core/string_utils.h"

// Keywords are in any letter case, and the words of a facet may be spread over lines in any way.

namespace vexform::formats::stl {
namespace {

// `keyword` is lower-case letters.
bool is(std::span<const char> word, std::string_view keyword) {
  return std::ranges::equal(word, keyword, [](char typed, char letter) { return (typed | 0x20) == letter; });
}

// After the last line that ends in "endfacet".
VariableRecords::Cut cut_facets(std::span<const std::byte> bytes, std::uint64_t /*most*/,
                                bool at_end_of_file) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (at_end_of_file) return {text.size()};
  constexpr std::string_view kEnd = "endfacet";
  for (std::size_t end = text.find_last_of("\r\n"); end != std::string_view::npos && end > 0;) {
    const std::size_t last = text.find_last_not_of(" \t\r\n", end);
    if (last == std::string_view::npos || last + 1 < kEnd.size()) break;
    if (is(text.substr(last + 1 - kEnd.size(), kEnd.size()), kEnd)) return {end + 1};
    end = text.find_last_of("\r\n", last);
  }
  return {};
}

struct Progress {
  std::uint64_t facets = 0;
  std::uint64_t solids = 0;
  bool closed = false;  // The last word so far was "endsolid".
};

class AsciiCodec final : public Codec {
 public:
  AsciiCodec(const InputFile& file, const Dialect& dialect, const Pass& pass, const Layout& layout,
             Progress& progress)
      : file_(file),
        dialect_(dialect),
        pass_(pass),
        respelling_(pass.transform()),
        table_(respelling_.add_table(
            layout, pass.widening() == Widening::kRequested ? kDoubleDigits : kSingleDigits)),
        progress_(progress) {}

  Chunk decode(const Block& block) override {
    respelling_.clear();
    facets_ = solids_ = 0;
    closed_.reset();
    read_lines(file_, block, dialect_, {}, [&](Words& words) {
      while (words.start_line()) read_statement(words);
    });
    return table_.chunk();
  }

  std::span<const std::byte> encode(const Block& block) override { return respelling_.encode(block); }

  void settle() override {
    if (pass_.wants_faces()) number_facets(progress_.facets, facets_, faces);
    progress_ = {progress_.facets + facets_, progress_.solids + solids_, closed_.value_or(progress_.closed)};
  }

 private:
  void read_statement(Words& words) {
    const Word keyword = words.next();
    closed_ = is(keyword.first(std::min<std::size_t>(keyword.size(), 8)), "endsolid");
    if (is(keyword, "facet")) {
      if (pass_.rewinds()) turn_over(words);
      read_facet(words);
      return;
    }
    if (is(keyword, "end") && words.more()) closed_ = is(words.next(), "solid");
    const bool opens = is(keyword.first(std::min<std::size_t>(keyword.size(), 5)), "solid");
    // Some writers give a solid a colour.
    if (!opens && closed_ == false && !is(keyword, "color"))
      Words::refuse(keyword, "'facet', 'solid' or 'endsolid'");
    solids_ += opens ? 1 : 0;
    // A name could hide the facets of a file that has no line ends.
    if (lower_case(view(words.rest())).contains("endloop"))
      throw_error(Cause::kBadData, "a facet follows the solid's name on the same line");
  }

  static Words& at_word(Words& words) {
    if (!words.start_line()) throw_error(Cause::kBadData, "it is truncated: it ends inside a facet");
    return words;
  }

  // Some writers put a space after "end".
  static void expect_end(Words& words, std::string_view block) {
    const Word word = at_word(words).next();
    if (is(word, "end")) {
      expect(words, block);
    } else if (word.size() < 3 || !is(word.first(3), "end") || !is(word.subspan(3), block)) {
      Words::refuse(word, quote(fmt::format("end{}", block)));
    }
  }

  static void expect(Words& words, std::string_view keyword) {
    if (const Word word = at_word(words).next(); !is(word, keyword)) Words::refuse(word, quote(keyword));
  }

  // Calls `read(vector)` at the normal, which is vector 0, and at each vertex.
  template <class Read>
  static void parse_facet(Words& words, const Read& read) {
    expect(words, "normal");
    read(0);
    expect(words, "outer");
    expect(words, "loop");
    for (std::size_t vertex = 1; vertex <= 3; ++vertex) {
      expect(words, "vertex");
      read(vertex);
    }
    expect_end(words, "loop");
    expect_end(words, "facet");
  }

  // A pass that writes has a record for each facet, and one that reads for each vertex.
  void read_facet(Words& words) {
    Typed* record = pass_.writes() ? table_.add_record() : nullptr;
    parse_facet(words, [&](std::size_t vector) {
      if (!pass_.writes() && vector > 0) record = table_.add_record();
      for (std::size_t c = 0; c < 3; ++c) {
        Typed unused;
        if (pass_.writes()) {
          respelling_.read(at_word(words), table_, record, (3 * vector) + c, 1);
        } else {
          at_word(words).next_number(vector > 0 ? record[c] : unused);
        }
      }
    });
    ++facets_;
  }

  void turn_over(Words& words) {
    char* start = words.position();
    std::array<Word, 12> numbers;
    parse_facet(words, [&](std::size_t vector) {
      for (std::size_t c = 0; c < 3; ++c) numbers[(3 * vector) + c] = at_word(words).next();
    });
    reverse_corners(std::span(numbers).subspan(3), 3, held_);
    words.move_to(start);
  }

  const InputFile& file_;
  Dialect dialect_;
  const Pass& pass_;
  Respelling respelling_;
  Respelling::Table& table_;
  Progress& progress_;
  std::string held_;

  // Of the block.
  std::uint64_t facets_ = 0;
  std::uint64_t solids_ = 0;
  std::optional<bool> closed_;
};

class AsciiDocument final : public Document {
 public:
  explicit AsciiDocument(const InputFile& file) : file_(file), start_(file) {}

  [[nodiscard]] Description describe() const override {
    Description description = describe_facets("ASCII", found_.facets);
    description.positions = {Scalar::kFloat64};
    description.read_as_doubles = true;
    if (found_.solids > 1)
      description.extras.push_back(fmt::format("the division into {} solids", found_.solids));
    return description;
  }

  void walk(Pass& pass) const override {
    const Layout layout = pass.writes()
                              ? Layout::records(12 * sizeof(double), facet_attributes(Scalar::kFloat64))
                              : staged_layout({Role::kXyz});
    const Dialect dialect = {.line_end = start_.line_end, .joins_lines = true};
    Progress progress;
    pass.write(start_.head.substr(0, start_.offset));
    pass.run(VariableRecords{"facet", start_.offset, VariableRecords::kRest, layout, cut_facets, [&] {
                               return std::make_unique<AsciiCodec>(file_, dialect, pass, layout, progress);
                             }});
    if (!progress.closed)
      throw_error(Cause::kBadData, "it is truncated: it ends after {} facets, with no 'endsolid'",
                  progress.facets);
    found_ = progress;
  }

 private:
  const InputFile& file_;
  TextStart start_;
  mutable Progress found_;
};

}  // namespace

std::unique_ptr<Document> open_ascii(const InputFile& file) { return std::make_unique<AsciiDocument>(file); }

}  // namespace vexform::formats::stl

#include "vexform/client/formats/obj/codec.h"

#include "vexform/client/formats/text/respelling.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::obj {
namespace {

// Marks an index that counts from the start of its block, until that is known.
constexpr std::int64_t kInBlock = std::int64_t{1} << 62;

// After the last line that no backslash continues.
VariableRecords::Cut cut_statements(std::span<const std::byte> bytes, std::uint64_t /*most*/,
                                    bool at_end_of_file) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (at_end_of_file) return {text.size()};
  for (std::size_t end = text.find_last_of("\r\n"); end != std::string_view::npos;) {
    const std::size_t last = text.find_last_not_of(" \t\r\n", end);
    if (last == std::string_view::npos || text[last] != '\\') return {end + 1};
    end = text.find_last_of("\r\n", last);
  }
  return {};
}

// Reads up to seven digits at once, by halving as eight_digits doubles. Gives 0 if there are none.
[[gnu::always_inline]] inline std::int64_t read_digits(char*& at) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t digits = load<std::uint64_t>(reinterpret_cast<const std::byte*>(at)) ^ ('0' * kOnes);
  const std::uint64_t others = ((digits + (0x76 * kOnes)) | digits) & (0x80 * kOnes);
  if (others == 0) [[unlikely]] {
    std::int64_t value = 0;
    for (; *at >= '0' && *at <= '9'; ++at) value = std::min((value * 10) + (*at - '0'), kInBlock / 16);
    return value;
  }
  const int length = std::countr_zero(others) / 8;
  at += length;
  digits = digits << 8 << (56 - (8 * length));
  digits = (digits * ((10 << 8) + 1)) >> 8 & 0x00FF00FF00FF00FF;
  digits = (digits * ((100 << 16) + 1)) >> 16 & 0x0000FFFF0000FFFF;
  return static_cast<std::int64_t>((digits * ((10000ULL << 32) + 1)) >> 32);
}

template <class T>
void append(std::vector<T>& all, const std::vector<T>& some) {
  all.append_range(some);
}

class ObjCodec final : public Codec {
 public:
  explicit ObjCodec(Walk& walk)
      : walk_(walk),
        pass_(walk.pass),
        respelling_(pass_.transform()),
        positions_(respelling_.add_table(staged_layout({Role::kXyz}), pass_.widening() == Widening::kRequested
                                                                          ? kDoubleDigits
                                                                          : kSingleDigits)),
        normals_(respelling_.add_table(staged_layout({Role::kNormal}), kSingleDigits)),
        keeps_corners_(pass_.wants_faces() || walk.contents != nullptr) {}

  Chunk decode(const Block& block) override {
    respelling_.clear();
    census_ = {};
    lowest_ = {};
    found_ = {};
    origin_ = block.offset - reinterpret_cast<std::uintptr_t>(block.text().data());
    read_lines(walk_.file, block, walk_.dialect, {}, [&](Words& words) {
      for (; words.start_line(); words.skip_line()) read_statement(words);
    });
    return positions_.chunk();
  }

  Chunk loose() override {
    if (normals_.records() > 0 && pass_.transform().projective())
      throw_error(
          Cause::kBadData,
          "its normals are numbered apart from its positions, so a projective chain cannot transform them. "
          "Convert it to PLY");
    return normals_.chunk();
  }

  std::span<const std::byte> encode(const Block& block) override { return respelling_.encode(block); }

  void settle() override {
    Census& all = walk_.census;
    resolve_corners(all.counts);
    for (const List list : {kPositions, kTextures, kNormals}) {
      if (all.counts[list] + lowest_[list].index < 0) {
        fail_at_line({Cause::kBadData, "a negative index reaches back past the start of the file"},
                     walk_.file, lowest_[list].offset, walk_.dialect.line_end);
      }
      all.counts[list] += census_.counts[list];
      if (census_.highest[list].index > all.highest[list].index) all.highest[list] = census_.highest[list];
    }
    all.faces += census_.faces;
    for (const auto flag :
         {&Census::colours, &Census::materials, &Census::groups, &Census::lines, &Census::free_form})
      all.*flag = all.*flag || census_.*flag;
    if (Contents* contents = walk_.contents) {
      append(contents->positions, found_.positions);
      append(contents->colours, found_.colours);
      append(contents->textures, found_.textures);
      append(contents->normals, found_.normals);
      append(contents->corners, found_.corners);
      append(contents->sizes, found_.sizes);
    }
  }

 private:
  static constexpr int keyword(char first, char second = ' ') { return first << 8 | second; }

  void read_statement(Words& words) {
    char* at = words.position();
    const bool one_letter = is_space(at[1]);
    if (!one_letter && !is_space(at[2])) {
      read_rare(words);
      return;
    }
    words.move_to(at + (one_letter ? 1 : 2));
    switch (keyword(static_cast<char>(at[0] | 0x20), one_letter ? ' ' : static_cast<char>(at[1] | 0x20))) {
      case keyword('v'): read_position(words); return;
      case keyword('v', 'n'): read_normal(words); return;
      case keyword('v', 't'): read_texture(words); return;
      case keyword('f'):
      case keyword('f', 'o'): read_face(words); return;
      case keyword('l'):
      case keyword('p'): census_.lines = true; return;
      case keyword('g'):
      case keyword('o'): census_.groups = true; return;
      default:
        words.move_to(at);
        read_rare(words);
        return;
    }
  }

  void read_rare(Words& words) {
    const Word word = words.next();
    const std::string name = lower_case(view(word));
    // Such as "v,1,2,3", which would be copied and not moved.
    if (name.size() > 1 && (name[0] == 'v' || name[0] == 'f') &&
        std::isalpha(static_cast<unsigned char>(name[name.starts_with("vn") ? 2 : 1])) == 0)
      Words::refuse(word, "a keyword");
    if (name.starts_with("\xEF\xBB\xBFv"))
      throw_error(Cause::kBadData, "it has a byte-order mark before this vertex");
    if (name == "surf" && pass_.rewinds())
      throw_error(Cause::kBadData,
                  "a mirror would turn its free-form surface inside out; tessellate it first");
    census_.free_form = census_.free_form || name == "surf" || name == "curv";
    census_.materials = census_.materials || name == "usemtl" || name == "mtllib";
    if (name != "mtllib" || walk_.materials == nullptr) return;
    const Word names = words.rest();
    if (std::string linked = walk_.materials->bring(view(names)); linked != view(names))
      respelling_.replace(names, std::move(linked));
  }

  void read_position(Words& words) {
    ++census_.counts[kPositions];
    Typed* record = positions_.add_record();
    respelling_.read(words, positions_, record, 0, 3);
    std::array<float, 3> colour{};
    std::size_t more = 0;
    for (Typed number; words.more(); ++more) {
      words.next_number(number);
      if (more < 3) colour[more] = static_cast<float>(number.value);
    }
    census_.colours = census_.colours || more >= 3;
    if (walk_.contents == nullptr) return;
    found_.positions.push_back({record[0].value, record[1].value, record[2].value});
    found_.colours.push_back(more >= 3 ? colour : std::array{NAN, NAN, NAN});
  }

  void read_normal(Words& words) {
    ++census_.counts[kNormals];
    if (pass_.writes()) {
      respelling_.read(words, normals_, normals_.add_record(), 0, 3);
      return;
    }
    if (pass_.positions_only() && walk_.contents == nullptr) return;
    std::array<float, 3> normal{};
    for (float& component : normal) component = read_float(words);
    if (walk_.contents != nullptr) found_.normals.push_back(normal);
  }

  void read_texture(Words& words) {
    ++census_.counts[kTextures];
    if (!words.more()) throw_error(Cause::kBadData, "the line has too few values");
    if (walk_.contents == nullptr) return;
    const float u = read_float(words);
    found_.textures.push_back({u, words.more() ? read_float(words) : 0});
  }

  static float read_float(Words& words) {
    Typed number;
    words.next_number(number);
    return static_cast<float>(std::clamp<double>(number.value, -kHighest<float>, kHighest<float>));
  }

  void read_face(Words& words) {
    ++census_.faces;
    if (pass_.positions_only() && !keeps_corners_) return;
    const std::uint64_t offset = origin_ + reinterpret_cast<std::uintptr_t>(words.position());
    Corner highest{};
    words_.clear();
    while (words.more()) {
      char* start = words.position();
      char* at = start;
      const Corner corner = read_corner(at, highest, offset);
      if (corner[kPositions] == -1 || !(is_space(*at) || *at == '#' || *at == '\\'))
        Words::refuse(words.next(), "a corner, such as 1, 1/2, 1//3 or 1/2/3");
      words.move_to(at);
      words_.emplace_back(start, at);
      if (keeps_corners_) found_.corners.push_back(corner);
    }
    if (words.position() == words.end()) check_last_face();
    for (const List list : {kPositions, kTextures, kNormals}) {
      if (highest[list] > census_.highest[list].index) census_.highest[list] = {highest[list], offset};
    }
    if (keeps_corners_) found_.sizes.push_back(words_.size());
    if (pass_.rewinds()) reverse_corners(words_, 1, held_);
  }

  [[gnu::always_inline]] Corner read_corner(char*& at, Corner& highest, std::uint64_t offset) {
    Corner corner = {-1, -1, -1};
#pragma GCC unroll 3
    for (std::size_t list = 0; list < 3; ++list) {
      if (list > 0 && *at != '/') break;
      at += list > 0 ? 1 : 0;
      if (*at == '-' || *at == '+') [[unlikely]] {
        corner[list] = read_signed(at, static_cast<List>(list), offset);
      } else {
        corner[list] = read_digits(at) - 1;
      }
      highest[list] = std::max(highest[list], corner[list] < kInBlock / 2 ? corner[list] + 1 : 0);
    }
    return corner;
  }

  std::int64_t read_signed(char*& at, List list, std::uint64_t offset) {
    const bool back = *at++ == '-';
    const std::int64_t number = read_digits(at);
    if (!back || number == 0) return number - 1;
    const std::int64_t index = census_.counts[list] - number;
    if (index < lowest_[list].index) lowest_[list] = {index, offset};
    return kInBlock + index;
  }

  // A file that ends with no line end may have been cut here.
  void check_last_face() const {
    const auto slashes = [](Word word) { return std::ranges::count(word, '/'); };
    if (words_.size() < 3 || slashes(words_.back()) != slashes(words_[0]) ||
        (words_.back().back() == '/') != (words_[0].back() == '/'))
      throw_error(Cause::kBadData, "it is truncated: it ends inside a face");
  }

  void resolve_corners(const std::array<std::int64_t, 3>& before) {
    for (Corner& corner : found_.corners) {
      for (std::size_t list = 0; list < 3; ++list)
        corner[list] += corner[list] > kInBlock / 2 ? before[list] - kInBlock : 0;
    }
    faces.clear();
    for (std::size_t first = 0; const std::uint32_t size : found_.sizes) {
      if (pass_.wants_faces())
        faces.add(size, [&](std::size_t i) { return found_.corners[first + i][kPositions]; });
      first += size;
    }
  }

  Walk& walk_;
  const Pass& pass_;
  Respelling respelling_;
  Respelling::Table& positions_;
  Respelling::Table& normals_;
  bool keeps_corners_;
  std::vector<Word> words_;
  std::string held_;

  // Of the block.
  std::uint64_t origin_ = 0;  // Added to an address, gives its offset in the file.
  Census census_;
  std::array<Reference, 3> lowest_;  // From the block's start.
  Contents found_;
};

}  // namespace

VariableRecords records_of(Walk& walk, std::uint64_t offset) {
  return {.name = "line",
          .offset = offset,
          .count = VariableRecords::kRest,
          .layout = staged_layout({Role::kXyz}),
          .cut = cut_statements,
          .make_codec = [&walk] { return std::make_unique<ObjCodec>(walk); },
          .loose_layout = staged_layout({Role::kNormal})};
}

}  // namespace vexform::formats::obj

#include "vexform/client/formats/xyz/columns.h"

#include <fmt/format.h>

#include <ranges>

#include "vexform/core/string_utils.h"

namespace vexform::formats::xyz {
namespace {

using Names = std::vector<std::string>;

// What stands for x, y or z where that name itself is absent, in letters and digits alone.
constexpr std::array<std::string_view, 6> kSynonyms = {
    "x px posx positionx pointx xcoord xcoordinate xm points0 easting east",
    "y py posy positiony pointy ycoord ycoordinate ym points1 northing north",
    "z pz posz positionz pointz zcoord zcoordinate zm points2 elevation elev height altitude alt",
    "nx normalx normalsx normals0",
    "ny normaly normalsy normals1",
    "nz normalz normalsz normals2"};

// Words that show a line to be a header, though they do not say which column is x.
constexpr std::string_view kColumnWords =
    "id index time timestamp lat latitude lon long longitude n e h u v tx northing easting intensity";

[[noreturn]] void ask_for_names(std::string_view why, std::size_t width) {
  throw_error(Cause::kBadData, "{}. Name all its {} columns, in their order, as in --columns id,y,x,z,code",
              why, width);
}

// "X (m)" is x.
std::string bare(std::string_view name) {
  std::string text = lower_case(name.substr(0, name.find_first_of("([")));
  std::erase_if(text, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return text;
}

Names names_in(std::string_view line, char between) {
  line.remove_prefix(std::min(line.find_first_not_of("#/% "), line.size()));
  if (const std::size_t label = line.find(": "); label < line.find_first_of(",;\t|"))
    line.remove_prefix(label + 2);
  Names names = split_line(line, between).cells;
  if (between == ' ')
    std::erase_if(names, [](const std::string& name) { return name.find_first_of("([") == 0; });
  Names bares(names.size());
  std::ranges::transform(names, bares.begin(), bare);
  std::ranges::transform(names, names.begin(), lower_case);
  for (std::string& name : names) std::ranges::replace(name, ' ', '_');
  for (const std::string_view synonyms : kSynonyms) {
    const std::vector<std::string_view> words = split(synonyms, " ");
    const auto word = std::ranges::find_first_of(words, bares);
    for (std::size_t i = 0; word != words.end() && i < names.size(); ++i) {
      if (bares[i] == *word) names[i] = words[0];
    }
  }
  return names;
}

struct Heading {
  std::string_view line;
  Names names;
};

// The ways to read the lines above the rows as names, nearest first. Their separator need not be the rows'.
std::vector<Heading> readings(const Sample& sample) {
  std::vector<Heading> all;
  for (const Sample::Line& line : sample.preamble() | std::views::reverse | std::views::take(100)) {
    for (const char between : sample.between() + std::string(kSeparators))
      all.push_back({line.text, names_in(line.text, between)});
  }
  return all;
}

// One with as many names as the rows have cells comes first. A sentence above three columns is none.
std::optional<Heading> find_heading(const Sample& sample, std::size_t width) {
  std::vector<Heading> all = readings(sample);
  std::erase_if(all, [&](const Heading& one) {
    return !std::ranges::contains(one.names, "x") || !std::ranges::contains(one.names, "y") ||
           (width == 3 && one.names.size() > 4 && is_comment(one.line));
  });
  const auto fitting = std::ranges::find(all, width, [](const Heading& one) { return one.names.size(); });
  if (all.empty()) return std::nullopt;
  return fitting != all.end() ? *fitting : all[0];
}

void check_no_other_header(const Sample& sample, std::size_t width, std::size_t used) {
  const std::vector<std::string_view> words = split(kColumnWords, " ");
  for (const auto& [line, names] : readings(sample)) {
    if (names.size() != width || std::ranges::count(names, "") >= 2) continue;
    const bool may_be_title =
        is_comment(line) || line != sample.preamble().back().text || (sample.between() == ' ' && used <= 3);
    if (!may_be_title || std::ranges::find_first_of(names, words, {}, bare) != names.end())
      ask_for_names(fmt::format("its header {} does not name x and y", quote(line)), width);
  }
}

bool is_whole(const std::optional<Typed>& number) { return number && number->last_place >= 0; }

template <class Test>
bool in_every_row(const Sample& sample, std::size_t column, const Test& test) {
  return std::ranges::all_of(sample.rows(), [&](const Sample::Line& row) {
    return column >= row.cells.size() || test(row, column);
  });
}

bool is_always_empty(const Sample& sample, std::size_t column) {
  return in_every_row(sample, column,
                      [](const Sample::Line& row, std::size_t c) { return row.cells[c].empty(); });
}

bool is_always_whole(const Sample& sample, std::size_t column) {
  return in_every_row(sample, column,
                      [](const Sample::Line& row, std::size_t c) { return is_whole(row.numbers[c]); });
}

// As in a surveyor's list of point number, northing, easting and elevation.
bool starts_with_numbering(const Sample& sample, std::span<const std::size_t> used) {
  return used.size() >= 4 && sample.rows()[0].numbers[used[3]] && is_always_whole(sample, used[0]) &&
         !is_always_whole(sample, used[1]) && !is_always_whole(sample, used[2]);
}

// Seconds since 1970, or a finer unit, have ten digits or more. No easting has, even in millimeters.
bool starts_with_timestamp(const Sample& sample, std::span<const std::size_t> used) {
  const auto has_magnitude = [&](std::size_t column, bool is_large) {
    return in_every_row(sample, column, [=](const Sample::Line& row, std::size_t c) {
      return row.numbers[c] && (std::abs(row.numbers[c]->value) >= 1e9) == is_large;
    });
  };
  return used.size() >= 4 && has_magnitude(used[0], true) && has_magnitude(used[1], false);
}

enum class VectorKind : std::uint8_t { kOther, kUnitNonNegative, kUnitSigned };

// A zero or NaN vector stands for a missing normal, and decides nothing.
VectorKind classify_vector(const Sample& sample, std::span<const std::size_t> columns) {
  VectorKind kind = VectorKind::kOther;
  for (const Sample::Line& row : sample.rows()) {
    Vec3 vector{};
    for (std::size_t c = 0; c < 3; ++c) {
      if (columns[c] >= row.numbers.size() || !row.numbers[columns[c]]) return VectorKind::kOther;
      vector[c] = row.numbers[columns[c]].value_or(Typed()).value;
    }
    const double length = std::hypot(vector[0], vector[1], vector[2]);
    if (!(length > 0)) continue;
    if (std::abs(length - 1) > 0.02) return VectorKind::kOther;
    kind =
        std::max(kind, std::ranges::min(vector) < 0 ? VectorKind::kUnitSigned : VectorKind::kUnitNonNegative);
  }
  return kind;
}

// Names three unnamed columns if they are normals. If a component is always 0, overlapping triples qualify,
// and the one that starts at a multiple of three is taken.
void infer_normals(const Sample& sample, std::span<const std::size_t> unnamed, TableFormat& format) {
  std::vector<std::size_t> starts;
  for (std::size_t start = 0; start + 3 <= unnamed.size(); ++start) {
    const VectorKind kind = classify_vector(sample, unnamed.subspan(start, 3));
    format.has_ambiguous_unit_vectors |= kind != VectorKind::kOther;
    if (kind == VectorKind::kUnitSigned) starts.push_back(start);
  }
  if (starts.size() > 1) std::erase_if(starts, [](std::size_t start) { return start % 3 != 0; });
  if (starts.size() != 1) return;
  for (std::size_t c = 0; c < 3; ++c) format.names[unnamed[starts[0] + c]] = {'n', "xyz"[c]};
  format.has_ambiguous_unit_vectors = false;
  format.has_inferred_normals = true;
}

void assign_default_names(const Sample& sample, std::size_t width, std::string_view extension,
                          bool infers_normals, TableFormat& format) {
  const bool pts = extension == ".pts";
  std::vector<std::size_t> used;
  for (std::size_t column = 0; column < width; ++column) {
    if (!is_always_empty(sample, column)) used.push_back(column);
  }
  check_no_other_header(sample, width, used.size());
  // A single bad value is reported with its line when it is read.
  const auto starts_with_text = [&](const Sample::Line& row) {
    return !row.numbers[std::min(used[0], row.numbers.size() - 1)];
  };
  if (2 * std::ranges::count_if(sample.rows(), starts_with_text) > std::ssize(sample.rows()))
    ask_for_names("its first column is not a number", width);
  if (!pts && starts_with_numbering(sample, used))
    ask_for_names("its first column could be x, or the point's number", width);
  if (starts_with_timestamp(sample, used)) ask_for_names("its first column looks like a timestamp", width);
  Names known = {"x", "y", "z"};
  if (pts && (used.size() == 4 || used.size() == 7))
    known.insert(known.end(), {"intensity", "red", "green", "blue"});
  if (extension == ".xyzn" && used.size() >= 6) known.insert(known.end(), {"nx", "ny", "nz"});
  if (extension == ".xyzrgb" && used.size() >= 6) known.insert(known.end(), {"red", "green", "blue"});
  format.names.resize(width);
  for (std::size_t i = 0; i < used.size(); ++i)
    format.names[used[i]] = i < known.size() ? known[i] : fmt::format("column{}", i + 1);
  if (infers_normals && extension != ".xyzn" && used.size() > known.size())
    infer_normals(sample, std::span(used).subspan(known.size()), format);
}

// pandas writes 0,1,2 above columns that have no names.
void check_first_row(const Sample& sample) {
  const auto rows = sample.rows();
  if (rows.size() < 2 || sample.between() == ' ' ||
      std::ranges::count_if(rows[1].numbers, is_whole) + 3 > std::ssize(rows[1].numbers))
    return;
  const auto cells = std::span(rows[0].cells).subspan(rows[0].cells[0].empty() ? 1 : 0);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return;
  }
  throw_error(Cause::kBadData,
              "its first row, {}, could be a header or a point. Make it x,y,z, or write its 0 as 0.0",
              quote(rows[0].text));
}

Names fitted(Names names, const Sample& sample, std::size_t width, std::string_view line) {
  while (names.size() > width && names.back().empty()) names.pop_back();
  while (names.size() < width && is_always_empty(sample, names.size())) names.emplace_back();
  // One name too few is how R shows that the rows start with their own names.
  const bool starts_plainly = names.size() >= 3 && names[0] == "x" && names[1] == "y" && names[2] == "z";
  if (names.size() != width &&
      (!starts_plainly || names.size() + 1 == width || std::ranges::contains(names, "nx")))
    ask_for_names(fmt::format("its header {} has {} names, and its rows have {} values", quote(line),
                              names.size(), width),
                  width);
  if (!std::ranges::contains(names, "z") && std::ranges::count(names, "") + 2 < std::ssize(names))
    ask_for_names("its header names no z", width);
  if (names.size() != width) names.resize(3);
  while (names.size() < width) names.push_back(fmt::format("column{}", names.size() + 1));
  return names;
}

// Whole numbers show no mark, so the search may have to go on past the sample.
char decimal_mark(const InputFile& file, const Sample& sample, std::span<const Group> groups) {
  for (const bool geometry : {true, false}) {
    for (const Sample::Line& row : sample.rows()) {
      for (std::size_t c = 0; c < row.cells.size(); ++c) {
        const std::size_t mark = row.cells[c].find_first_of(".,");
        if (row.numbers[c] && is_grouped(groups, c) == geometry && mark != std::string::npos)
          return row.cells[c][mark];
      }
    }
  }
  std::string text;
  for (std::uint64_t at = sample.offset_of(sample.rows().back()); sample.between() == ';' && at < file.size();
       at += text.size()) {
    text.resize(std::min<std::uint64_t>(1 << 20, file.size() - at));
    file.read(at, std::as_writable_bytes(std::span(text)));
    if (const std::size_t mark = std::min(text.find('.'), text.find(',')); mark != std::string::npos)
      return text[mark];
  }
  return '.';
}

void check_commas_are_decimal(const Sample& sample) {
  std::string_view example;
  for (const Sample::Line& row : sample.rows()) {
    for (std::size_t c = 0; c < row.cells.size(); ++c) {
      const std::size_t comma = row.cells[c].find(',');
      if (!row.numbers[c] || comma == std::string::npos) continue;
      if (comma + 4 != row.cells[c].size() || comma > 4 || row.cells[c].starts_with('0')) return;
      example = row.cells[c];
    }
  }
  throw_error(
      Cause::kBadData,
      "the comma in {} could mark decimals or thousands. Save it with decimal points, and no marks for "
      "thousands",
      quote(example));
}

std::optional<Scalar> type_of(const Sample& sample, std::size_t column, std::string_view name) {
  constexpr auto kColours = std::to_array<std::string_view>({"red", "green", "blue", "r", "g", "b"});
  const auto is_byte = [](const Sample::Line& row, std::size_t c) {
    const double value = row.numbers[c].value_or(Typed{-1}).value;
    return is_whole(row.numbers[c]) && value >= 0 && value <= 255;
  };
  if (std::ranges::contains(kColours, name) && in_every_row(sample, column, is_byte)) return Scalar::kUint8;
  const auto is_word = [](const Sample::Line& row, std::size_t c) { return !row.numbers[c]; };
  return name.empty() || in_every_row(sample, column, is_word) ? std::nullopt
                                                               : std::optional(Scalar::kFloat64);
}

}  // namespace

bool has_header(const Sample& sample) { return find_heading(sample, 0).has_value(); }

TableFormat format_of(const InputFile& file, const Sample& sample, const ReadOptions& options) {
  const Names& given = options.columns;
  const std::size_t width = sample.rows()[0].cells.size();
  const std::optional<Heading> heading = find_heading(sample, width);
  TableFormat format{{.line_end = sample.line_end(), .names = given}};
  if (heading) {
    format.header = trim_whitespace(heading->line);
  } else {
    check_first_row(sample);
  }
  if (given.empty() && heading) format.names = fitted(heading->names, sample, width, heading->line);
  if (given.empty() && !heading)
    assign_default_names(sample, width, extension_of(file.path()), !options.version1_fields_only, format);
  while (format.names.size() < width && is_always_empty(sample, format.names.size()))
    format.names.emplace_back();
  // Where rows end in a list, as in COLMAP, only the leading columns can be named.
  const bool has_tails =
      !given.empty() && given.size() < width &&
      std::ranges::any_of(sample.rows(), [&](const Sample::Line& row) { return row.cells.size() != width; });
  if (format.names.size() != width && !has_tails)
    throw_error(Cause::kBadArgument, "--columns has {} names, and the table has {} columns", given.size(),
                width);
  while (format.names.back().empty()) format.names.pop_back();
  format.groups = groups_of(format.names, given.empty() ? kByHeader : Namer{kByOption.who, kByOption.cause});
  format.punctuation = {sample.between(), decimal_mark(file, sample, format.groups)};
  if (sample.between() == ',' && format.punctuation.point == ',') check_commas_are_decimal(sample);
  std::size_t leading = 0;
  while (is_grouped(format.groups, leading)) ++leading;
  for (std::size_t c = 0; c < format.names.size(); ++c) {
    format.types.push_back(is_grouped(format.groups, c) ? Scalar::kFloat64
                                                        : type_of(sample, c, format.names[c]));
    format.whole_rows = format.whole_rows || (!has_tails && c > leading && is_grouped(format.groups, c));
  }
  return format;
}

}  // namespace vexform::formats::xyz

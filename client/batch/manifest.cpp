#include "vexform/client/batch/manifest.h"

#include "vexform/client/batch/csv_rows.h"
#include "vexform/client/formats/json.h"
#include "vexform/client/formats/side_files.h"
#include "vexform/client/formats/text/words.h"
#include "vexform/core/chain/matrix_file.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

using formats::Json;

constexpr auto kFileNames =
    std::to_array<std::string_view>({"file", "input", "path", "filename", "file name", "file_name", "name"});
constexpr auto kChainNames = std::to_array<std::string_view>({"chain", "transform"});

using Add = std::function<void(std::string_view file, const Chain& chain)>;

template <class Body>
void at_line(std::size_t line, const Body& body) {
  with_error_context(fmt::format("line {}", line), body);
}

std::size_t find_column(const std::vector<std::string>& cells, std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(cells, name, lower_case);
    if (found != cells.end()) return found - cells.begin();
  }
  return cells.size();
}

// Returns false if no row, with that separator, is a header.
bool read_csv(std::string_view text, char separator, const Add& add) {
  constexpr std::size_t kLastHeaderLine = 50;
  CsvRows rows(text, separator);
  std::vector<std::string> header;
  while (std::max(find_column(header, kFileNames), find_column(header, kChainNames)) == header.size()) {
    header = rows.next();
    if (header.empty() || rows.line() > kLastHeaderLine) return false;
  }
  const std::size_t file = find_column(header, kFileNames);
  const std::size_t chain = find_column(header, kChainNames);
  for (std::vector<std::string> cells; !(cells = rows.next()).empty();) {
    at_line(rows.line(), [&] {
      if (cells.size() > header.size())
        throw_error(Cause::kBadData,
                    "it has {} cells, and the header {}. Put quotes round a chain that holds {}",
                    cells.size(), header.size(), quote({&separator, 1}));
      cells.resize(header.size());
      if (cells[chain].empty())
        throw_error(Cause::kBadData, "it has no chain. For a file that is to stay as it is, write 'scale 1'");
      add(cells[file], Chain::parse(cells[chain]));
    });
  }
  return true;
}

void read_object(const Json& object, const Add& add) {
  const auto find = [&](std::span<const std::string_view> names) {
    for (const std::string_view name : names) {
      for (auto item = object.begin(); item != object.end(); ++item) {
        if (lower_case(item.key()) == name) return item;
      }
    }
    return object.end();
  };
  const auto file = find(kFileNames);
  const auto chain = find(kChainNames);
  const auto matrix = find(std::array<std::string_view, 1>{"matrix"});
  if (file == object.end() || (chain == object.end()) == (matrix == object.end()))
    throw_error(Cause::kBadData, R"(it needs "file", and one of "chain" and "matrix")");
  if (chain != object.end()) {
    add(file->get<std::string>(), Chain::parse(chain->get<std::string>()));
    return;
  }
  std::vector<double> numbers;
  for (const Json& row : matrix->is_object() ? matrix->at("rows") : *matrix) {
    for (const Json& number : row) numbers.push_back(number);
  }
  add(file->get<std::string>(), Chain().matrix(matrix_from(numbers)));
}

void read_json_lines(std::string_view text, const Add& add) {
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::string_view object = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(
        std::min(object.size() + (text.substr(object.size()).starts_with("\r\n") ? 2 : 1), text.size()));
    if (trim_whitespace(object).empty() || trim_whitespace(object).starts_with('#')) continue;
    at_line(line, [&] {
      try {
        read_object(Json::parse(object), add);
      } catch (const Json::exception& error) {
        throw_error(Cause::kBadData, "expected one JSON object on each line: {}",
                    replace_control_characters(std::string_view(error.what()).substr(0, 200)));
      }
    });
  }
}

}  // namespace

std::map<std::string, Chain> read_manifest(const std::filesystem::path& path,
                                           const std::filesystem::path& folder) {
  std::map<std::string, Chain> chains;
  const Add add = [&](std::string_view file, const Chain& chain) {
    std::string typed(file);
    std::ranges::replace(typed, '\\', '/');
    const std::filesystem::path whole =
        typed.starts_with('/')
            ? std::filesystem::weakly_canonical(std::filesystem::path(typed).parent_path()) /
                  std::filesystem::path(typed).filename()
            : (folder / typed).lexically_normal();
    if (typed.empty() || !formats::lies_within(whole, folder))
      throw_error(Cause::kBadData, "{} is not a file in the input folder", quote(file));
    if (!chains.emplace(whole.lexically_relative(folder), chain).second)
      throw_error(Cause::kBadData, "{} is listed twice", quote(file));
  };
  with_error_context(replace_control_characters(path.string()), [&] {
    const std::string text = formats::read_text(path);
    if (formats::extension_of(path).contains("json") || trim_whitespace(text).starts_with('{')) {
      read_json_lines(text, add);
      return;
    }
    if (std::ranges::none_of(std::string_view(",;\t"),
                             [&](char separator) { return read_csv(text, separator, add); }))
      throw_error(
          Cause::kBadData,
          "it has no header row that names the columns 'file' and 'chain', parted by commas, semicolons or "
          "tabs");
  });
  return chains;
}

}  // namespace vexform::batch

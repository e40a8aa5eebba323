#include "vexform/client/batch/poses.h"

#include <algorithm>
#include <set>

#include "vexform/client/formats/text/words.h"
#include "vexform/core/chain/matrix_file.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::batch {
namespace {

// As the TUM benchmark's own tools pair them.
constexpr double kFarthestSeconds = 0.02;

constexpr std::size_t kTumNumbers = 8;

using Numbers = std::vector<double>;

// Nothing unless all are numbers. Where semicolons or tabs part them, a comma is a decimal one.
std::optional<Numbers> numbers_in(std::string_view line) {
  std::string text(line.substr(0, line.find('#')));
  if (text.find_first_of(";\t") != std::string::npos && !text.contains('.'))
    std::ranges::replace(text, ',', '.');
  Numbers numbers;
  for (const std::string_view word : split(text, " \t,;\"")) {
    const std::optional<double> number = parse_number(word);
    if (!number || !std::isfinite(*number)) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

// Returns the index in a TUM pose of the column with this name. "p_RS_R_x [m]" is x, and "q_RS_w []" is qw.
std::optional<std::size_t> find_tum_index(std::string_view label) {
  const std::string name = lower_case(trim_whitespace(label.substr(0, label.find_first_of("(["))));
  const std::vector<std::string_view> words = split(name, "_. \"");
  if (words.empty()) return std::nullopt;
  if (name.contains("time") || name.contains("stamp") || name == "t") return 0;
  const std::size_t axis = std::string_view("xyzw").find(words.back().back());
  if (axis == std::string_view::npos || (words.size() > 1 && words.back().size() > 1)) return std::nullopt;
  const std::string_view stem = words.size() > 1 ? words[0] : words[0].substr(0, words[0].size() - 1);
  if (stem == "q" || stem.starts_with("quat") || name.contains("orientation") || stem.starts_with("rot"))
    return 4 + axis;
  const bool is_position = stem.empty() || stem == "p" || stem == "t" || stem == "pos" ||
                           stem.starts_with("trans") || name.contains("position");
  return is_position && axis < 3 ? std::optional(1 + axis) : std::nullopt;
}

struct PoseColumns {
  std::array<std::optional<std::size_t>, kTumNumbers> indices;  // The column of each number of a TUM pose.
  std::size_t name_count = 0;
};

// Returns nothing unless the names include a whole position and a whole quaternion.
template <class Names>
std::optional<PoseColumns> find_pose_columns(const Names& names) {
  PoseColumns columns{.name_count = names.size()};
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (const auto index = find_tum_index(names[column]); index && !columns.indices[*index])
      columns.indices[*index] = column;
  }
  return std::ranges::contains(std::span(columns.indices).subspan(1), std::optional<std::size_t>())
             ? std::nullopt
             : std::optional(columns);
}

std::optional<PoseColumns> parse_pose_header(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("#%/ "), line.size()));
  std::vector<std::string_view> names =
      split(line, line.find_first_of(",;\t") != std::string_view::npos ? ",;\t" : " ");
  std::erase_if(names, [](std::string_view name) { return name.find_first_of("([") == 0; });
  return find_pose_columns(names);
}

Numbers reorder_as_tum(const Numbers& row, const PoseColumns& columns, std::size_t pose_index) {
  Numbers pose;
  for (const std::optional<std::size_t>& column : columns.indices)
    pose.push_back(column ? row[*column] : static_cast<double>(pose_index));
  return pose;
}

// Open3D's trajectory log has three integers, and then the four rows of a matrix.
std::vector<Numbers> join_log_rows(const std::vector<Numbers>& rows) {
  std::vector<Numbers> poses((rows.size() + 4) / 5);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row].size() != (row % 5 == 0 ? 3 : 4) || rows.size() % 5 != 0)
      throw_error(Cause::kBadData, "pose {} is not three integers and then four rows of four numbers",
                  row / 5);
    if (row % 5 != 0) poses[row / 5].append_range(rows[row]);
  }
  return poses;
}

struct PoseFile {
  std::vector<Numbers> poses;  // Each has the numbers of TUM, or those of a matrix.
  bool may_be_kitti = false;
};

PoseFile interpret_rows(std::vector<Numbers> rows, const std::optional<PoseColumns>& columns) {
  const std::size_t count = rows[0].size();
  // A comment may list TUM's own order among other words.
  if (columns && !(count == kTumNumbers && columns->indices[0] && std::ranges::is_sorted(columns->indices))) {
    if (columns->name_count != count) {
      throw_error(Cause::kBadData,
                  "its poses have {} numbers, and {} columns are named. Name them all with --pose-columns",
                  count, columns->name_count);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = reorder_as_tum(rows[i], *columns, i);
    return {std::move(rows)};
  }
  if (count == 3) return {join_log_rows(rows)};
  if (count != kTumNumbers && count != 12 && count != 16) {
    throw_error(Cause::kBadData,
                "pose 0 has {} numbers, and is not the 12 numbers of KITTI or the 8 of TUM. Name them, as in "
                "--pose-columns x,y,z,qw,qx,qy,qz",
                count);
  }
  return {std::move(rows), count != kTumNumbers};
}

// Lines of words above the first pose are a title or a header.
PoseFile read_poses(const OwnChains& source) {
  const std::string text = formats::read_text(source.poses);
  std::optional<PoseColumns> columns = find_pose_columns(source.pose_columns);
  if (!source.pose_columns.empty() && !columns)
    throw_error(Cause::kBadArgument, "--pose-columns must name x, y, z, qw, qx, qy and qz");
  std::vector<Numbers> rows;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::optional<Numbers> numbers = numbers_in(line);
    const auto starts_with_number = [&] { return parse_number(split(line, " \t,;\"").front()).has_value(); };
    if (numbers ? numbers->empty() : rows.empty() && !starts_with_number()) {
      if (rows.empty() && !columns) columns = parse_pose_header(line);
      continue;
    }
    const bool is_log = !rows.empty() && rows[0].size() == 3;
    if (!numbers || (!rows.empty() && !is_log && numbers->size() != rows[0].size())) {
      throw_error(Cause::kBadData, "pose {}, {}, is not {}", rows.size(), quote(line),
                  rows.empty() ? "all numbers" : fmt::format("{} numbers, as the first is", rows[0].size()));
    }
    rows.push_back(*numbers);
  }
  if (rows.empty()) throw_error(Cause::kBadData, "it has no poses");
  return interpret_rows(std::move(rows), columns);
}

// From the scanner to the camera: Tr in KITTI's odometry, R0_rect · Tr_velo_to_cam in its other sets, or a
// bare matrix.
Chain read_calibration(const std::filesystem::path& path) {
  const std::string text =
      with_error_context(replace_control_characters(path.string()), [&] { return formats::read_text(path); });
  std::map<std::string, Numbers> labelled;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::string_view label =
        trim_whitespace(line).substr(0, trim_whitespace(line).find_first_of(": \t"));
    const std::string_view rest =
        trim_whitespace(line).substr(std::min(label.size() + 1, trim_whitespace(line).size()));
    labelled[lower_case(label)] = numbers_in(rest).value_or(Numbers());
  }
  const auto has = [&](const char* label, std::size_t count) { return labelled[label].size() == count; };
  if (has("tr", 12)) return Chain().matrix(matrix_from(labelled["tr"]));
  if (has("tr_velo_to_cam", 12) && has("r0_rect", 9))
    return Chain().matrix(matrix_from(labelled["tr_velo_to_cam"])).matrix(matrix_from(labelled["r0_rect"]));
  if (has("p0", 12))
    throw_error(Cause::kBadData, "{}: it has no line 'Tr:' of 12 numbers, from the scanner to the camera",
                replace_control_characters(path.string()));
  return Chain().matrix(read_matrix_file(path));
}

// The number that each name is, less its extensions. Empty unless all are numbers, and differ.
Numbers numbers_of(const std::vector<Entry>& entries) {
  Numbers numbers;
  for (const Entry& entry : entries) {
    const std::string name = std::filesystem::path(entry.name).filename().string();
    const std::string digits = name.substr(0, name.find_first_not_of("0123456789."));
    const std::optional<double> number =
        digits.ends_with('.') ? parse_number(digits.substr(0, digits.size() - 1)) : std::nullopt;
    if (!number) return {};
    numbers.push_back(*number);
  }
  return std::set(numbers.begin(), numbers.end()).size() == numbers.size() ? numbers : Numbers();
}

using Pairing = std::vector<std::optional<std::size_t>>;

// Times since 1970 may be in nanoseconds or microseconds.
Pairing pair_by_time(const Numbers& names, const std::vector<Numbers>& poses) {
  const auto in_seconds = [](double time) {
    return time / (time > 1e17 ? 1e9 : 1) / (time > 1e14 && time <= 1e17 ? 1e6 : 1);
  };
  std::map<double, std::size_t> times;
  for (std::size_t pose = 0; pose < poses.size(); ++pose) times.emplace(in_seconds(poses[pose][0]), pose);
  Pairing pairing;
  for (const double name : names) {
    const double time = in_seconds(name);
    auto nearest = times.lower_bound(time);
    if (nearest == times.end() ||
        (nearest != times.begin() && time - std::prev(nearest)->first < nearest->first - time))
      --nearest;
    pairing.push_back(std::abs(nearest->first - time) <= kFarthestSeconds ? std::optional(nearest->second)
                                                                          : std::nullopt);
  }
  return pairing;
}

std::pair<Pairing, std::string_view> pair_up(const std::vector<Entry>& entries,
                                             const std::vector<Numbers>& poses) {
  const Numbers names = numbers_of(entries);
  const bool as_many = entries.size() == poses.size();
  const bool counters = !names.empty() && std::ranges::all_of(names, [](double name) {
    return name == std::trunc(name) && name < 1e8;
  });
  Pairing pairing;
  if (poses[0].size() == kTumNumbers && !names.empty()) {
    pairing = pair_by_time(names, poses);
    const auto missed = std::ranges::count(pairing, std::optional<std::size_t>());
    if (counters ? missed == 0 : missed < std::ssize(pairing)) return {pairing, "the times in their names"};
    pairing.clear();
  }
  if (!as_many && (!counters || poses[0].size() == kTumNumbers ||
                   std::ranges::max(names) >= static_cast<double>(poses.size()))) {
    throw_error(
        Cause::kBadData,
        "it has {} poses for {} files, and their names are not its {}. Choose the files with --include",
        poses.size(), entries.size(), poses[0].size() == kTumNumbers ? "times" : "line numbers from 0");
  }
  for (std::size_t i = 0; i < entries.size(); ++i)
    pairing.emplace_back(as_many ? i : static_cast<std::size_t>(names[i]));
  return {pairing, as_many ? "the order of their names" : "the numbers in their names"};
}

Chain chain_of(const Numbers& pose) {
  if (pose.size() != kTumNumbers) return Chain().matrix(matrix_from(pose));
  return Chain()
      .rotate_quaternion(pose[7], {pose[4], pose[5], pose[6]})
      .translate({pose[1], pose[2], pose[3]});
}

}  // namespace

std::string assign_poses(const OwnChains& source, std::vector<Entry> all, std::vector<Entry>& entries) {
  const std::string name = replace_control_characters(source.poses.string());
  const PoseFile file = with_error_context(name, [&] { return read_poses(source); });
  const std::vector<Numbers>& poses = file.poses;
  if (file.may_be_kitti && source.calibration.empty() && !source.scanner_poses) {
    throw_error(
        Cause::kBadArgument,
        "{}: KITTI's poses are the camera's. Pass --calibration calib.txt, or --scanner-poses if these are "
        "the scanner's",
        name);
  }
  const Chain to_camera = source.calibration.empty() ? Chain() : read_calibration(source.calibration);
  if (all.size() != poses.size()) all = entries;
  const auto [pairing, how] = with_error_context(name, [&] { return pair_up(all, poses); });
  std::map<std::string_view, std::optional<std::size_t>> pose_of;
  for (std::size_t i = 0; i < all.size(); ++i) pose_of[all[i].name] = pairing[i];
  for (Entry& entry : entries) {
    if (const std::optional<std::size_t> pose = pose_of[entry.name]) {
      entry.own = Chain(to_camera).then(chain_of(poses[*pose]));
      if (!source.calibration.empty()) entry.own.inverse(to_camera);
    } else {
      entry.error = fmt::format("{}: no pose is within {} seconds of it",
                                replace_control_characters(entry.name), kFarthestSeconds);
    }
  }
  return fmt::format("files were paired with poses by {}", how);
}

}  // namespace vexform::batch

#include "vexform/client/formats/raw/raw.h"

#include <fmt/format.h>

#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/structure.h"

// Little-endian float32 with no header, as KITTI and nuScenes store their scans.

namespace vexform::formats::raw {
namespace {

// In scan order, a number is like the one a record later.
double roughness(std::span<const float> values, std::size_t width) {
  double sum = 0;
  for (std::size_t i = width; i < values.size(); ++i) {
    const double step = std::abs(values[i] - values[i - width]);
    sum += std::isfinite(step) ? step : 0;
  }
  return sum / static_cast<double>(values.size() - width);
}

// The size alone would take half of all files of 3 or 6 columns for KITTI's.
bool looks_like(const InputFile& file, std::size_t width) {
  std::vector<float> values(std::min<std::uint64_t>(file.size() / sizeof(float), 16'000));
  file.read(0, std::as_writable_bytes(std::span(values)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i]) && std::abs(values[i]) > 1e12) return false;  // As half of a float64 can be.
    if (i % width >= 3 && values[i] < 0) return false;  // No intensity or ring is negative.
  }
  for (std::size_t other = 3; other <= 8 && values.size() >= 200; ++other) {
    if (other % width != 0 && roughness(values, other) < 0.7 * roughness(values, width)) return false;
  }
  return true;
}

// Whether every fifth number is a beam's index, and those are not all the same.
bool has_ring_column(const InputFile& file) {
  std::vector<std::array<float, 5>> points(std::min<std::uint64_t>(file.size() / 20, 3200));
  file.read(0, std::as_writable_bytes(std::span(points)));
  const auto get_ring = [](const auto& point) { return point[4]; };
  return std::ranges::all_of(
             points, [](float ring) { return ring >= 0 && ring < 256 && ring == std::trunc(ring); },
             get_ring) &&
         std::ranges::adjacent_find(points, std::not_equal_to(), get_ring) != points.end();
}

std::vector<std::string> guessed_names(const InputFile& file) {
  std::vector<std::string> names = {"x", "y", "z", "intensity", "ring"};
  const bool four = file.size() % 16 == 0;
  const bool five = file.size() % 20 == 0;
  if (four && five && file.size() >= 800) {
    const bool has_rings = has_ring_column(file);
    if (has_rings != looks_like(file, 4) && (!has_rings || looks_like(file, 5)))
      return {names.begin(), names.begin() + (has_rings ? 5 : 4)};
  }
  names.resize(four ? 4 : 5);
  if (file.size() == 0 || (four != five && looks_like(file, names.size()))) return names;
  throw_error(
      Cause::kBadData,
      "{}. Name its float32 columns: --columns x,y,z,intensity for KITTI, or x,y,z,intensity,ring for "
      "nuScenes",
      four != five ? fmt::format("its size fits {} numbers a point, but the numbers do not look like that",
                                 names.size())
                   : fmt::format("its {} bytes fit {} 5 numbers a point", file.size(),
                                 four ? "both 4 and" : "neither 4 nor"));
}

Structure structure_of(const InputFile& file, const ReadOptions& options) {
  std::vector<Member> members;
  for (const std::string& name : options.columns.empty() ? guessed_names(file) : options.columns)
    members.push_back({name, Encoding{Scalar::kFloat32}, sizeof(float)});
  return {std::move(members), kByOption};
}

class RawDocument final : public Document {
 public:
  RawDocument(const InputFile& file, const ReadOptions& options)
      : structure_(structure_of(file, options)), count_(file.size() / structure_.stride()) {
    if (file.size() % structure_.stride() == 0) return;
    throw_error(Cause::kBadData,
                "it is truncated, or has other columns: its {} bytes are no whole number of {}-byte points",
                file.size(), structure_.stride());
  }

  [[nodiscard]] Description describe() const override {
    Description description = structure_.describe();
    description.format = fmt::format("raw scan, {} float32 a point", structure_.members().size());
    description.vertices = count_;
    description.inferred_columns = description.properties;
    description.is_scan_format = true;
    description.doubles = Doubles::kNever;
    return description;
  }

  void walk(Pass& pass) const override { pass.run(structure_.make_records("point", 0, count_, pass)); }

 private:
  Structure structure_;
  std::uint64_t count_;
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options) {
  return std::make_unique<RawDocument>(file, options);
}

}  // namespace vexform::formats::raw

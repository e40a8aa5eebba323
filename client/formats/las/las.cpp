#include "vexform/client/formats/las/las.h"

#include "vexform/client/formats/las/crs.h"
#include "vexform/client/formats/las/laz.h"
#include "vexform/client/formats/las/rewriting.h"

namespace vexform::formats::las {
namespace {

constexpr std::uint64_t kSamplePoints = 1000;

class LasDocument final : public Document {
 public:
  LasDocument(const InputFile& file, const ReadOptions& options)
      : header_(file),
        points_(file, header_),
        input_{file, header_, points_},
        crs_(options.crs),
        crs_name_(crs_name(file, header_)) {
    header_.compressed ? void(make_decoder(file, header_)) : check_count();
  }

  [[nodiscard]] Description describe() const override {
    Description description{
        .format = fmt::format("{} 1.{}, point format {}", header_.compressed ? "LAZ" : "LAS",
                              header_.minor_version, header_.format),
        .vertices = header_.points,
        .positions = header_.positions,
        .normals = points_.has_normals(),
        .properties = {"x", "y", "z"},
        .crs = crs_name_,
        .removed_crs = removed_crs_,
        .judges_precision = true,
        .doubles = Doubles::kNever};
    for (const Column& column : points_.columns()) description.properties.push_back(column.name);
    if (has_crs(header_)) description.extras.emplace_back("the coordinate system");
    if (header_.parts().wave != 0) description.extras.emplace_back("waveforms");
    if (points_.has_other_normals()) description.extras.emplace_back("normals of an unknown scale");
    return description;
  }

  // The header's bounds cannot be trusted, and measuring takes a pass. So the first points stand for all,
  // and the file is written again if that turns out wrong.
  void walk(Pass& pass) const override {
    if (pass.setup().side_files != nullptr) check_not_turning_degrees(pass);
    if (!pass.writes()) {
      read_points(pass, header_.points,
                  pass.wants_columns() && pass.wants_vertices() && pass.setup().side_files != nullptr &&
                      has_8_bit_colors(pass));
      return;
    }
    if (!pass.kept() && !pass.transform().projective()) {
      try {
        if (write(pass, measure(pass, std::min(header_.points, kSamplePoints)))) return;
      } catch (const Error& error) {
        if (error.cause() != Cause::kOverflow) throw;
      }
      pass.restart();
    }
    write(pass, measure(pass, header_.points));
  }

 private:
  void read_points(Pass& pass, std::uint64_t count, bool narrows_colors = false) const {
    FixedRecords records = input_.records(count, header_.positions, pass);
    for (Column& column : records.columns) {
      const int offset = column.place.offset - header_.parts().colour;
      if (narrows_colors && offset >= 0 && offset < 6) column.type = column.encoding.type = Scalar::kUint8;
    }
    pass.run(records);
  }

  // Many writers store 0 to 255 in the 16-bit color fields. Viewers detect that by the values, and so does
  // this.
  [[nodiscard]] bool has_8_bit_colors(const Pass& pass) const {
    struct WideColorFound : std::exception {};
    if (header_.parts().colour == 0) return false;
    const auto check_colors = [&](const Vertices& some) {
      for (std::uint64_t i = 0; i < some.chunk.count; ++i) {
        const std::byte* color = some.chunk.inputs[0] + (i * header_.record_bytes) + header_.parts().colour;
        if ((color[1] | color[3] | color[5]) != std::byte{0}) throw WideColorFound();
      }
      return InOrder();
    };
    try {
      Pass reading({.engine = pass.setup().engine,
                    .input = input_.file,
                    .most_threads = pass.setup().most_threads,
                    .stop = pass.setup().stop,
                    .on_vertices = check_colors});
      read_points(reading, header_.points);
    } catch (const WideColorFound&) {
      return false;
    }
    return true;
  }

  void check_count() const {
    const std::uint64_t present = header_.room.count / header_.record_bytes;
    if (present < header_.points)
      throw_error(Cause::kBadData, "it is truncated: it has {} of the {} points that its header declares",
                  present, header_.points);
    // A writer that was stopped leaves a count of 0. Readers that go by the size would mix moved and unmoved
    // points.
    if (present == header_.points) return;
    std::string next(header_.record_bytes, '\0');
    input_.file.read(header_.room.first + (header_.points * next.size()),
                     std::as_writable_bytes(std::span(next)));
    const bool whole = header_.room.count % header_.record_bytes == 0;
    if (next.find_first_not_of(next[0]) != std::string::npos && (whole || present > header_.points + 100))
      throw_error(Cause::kBadData, "it has {} points, and its header declares {}", present, header_.points);
  }

  void check_not_turning_degrees(const Pass& pass) const {
    if (crs_.choice != Crs::kAuto || !turns(pass.transform())) return;
    Measurement first;
    Pass reading(
        {.engine = pass.setup().engine,
         .input = input_.file,
         .on_vertices = measuring(pass.setup().engine, {}, Centroid::kSkip, first, pass.setup().stop)});
    read_points(reading, std::min<std::uint64_t>(header_.points, 1));
    if (!is_in_degrees(input_.file, header_, first.bounds)) return;
    throw_error(Cause::kBadData,
                "its x and y are in degrees, which a rotation would mix with each other and with heights. "
                "Project it first, or pass --crs keep or --crs drop to turn it anyway");
  }

  // The origin of map coordinates is far away, so a slight turn about it is a long way.
  static void note_a_swing(Pass& pass) {
    const Transform& transform = pass.transform();
    const Bounds& bounds = pass.report().tally.input_bounds;
    const bool about_origin = std::ranges::all_of(std::span(transform.matrix()).first(3),
                                                  [](const Vec4& row) { return row[3] == 0; });
    if (!about_origin || transform.kind() != Kind::kRigid || !turns(transform) || bounds.empty()) return;
    if (const double way = displacement(transform, bounds); way > bounds.diagonal())
      pass.note(fmt::format(
          "turning about the origin has moved the data by {:.0f} units; 'about center' turns it in place",
          way));
  }

  [[nodiscard]] Extents measure(const Pass& pass, std::uint64_t count) const {
    Measurement before;
    Measurement after;
    Pass reading(pass.to_measure(before, after));
    read_points(reading, count);
    return {before.bounds, after.bounds};
  }

  // Returns whether all the points bear out what `extents` said of the coordinate system.
  bool write(Pass& pass, const Extents& extents) const {
    const Transform& transform = pass.transform();
    Crs crs = crs_;
    const bool decides = crs.choice == Crs::kAuto;
    if (decides)
      crs.choice = !has_crs(header_) || is_correction(transform, extents.input) ? Crs::kKeep : Crs::kDrop;
    if (decides && crs.choice == Crs::kDrop)
      pass.note(
          "the coordinate system was dropped, because the chain makes it false; --crs keep keeps it, and "
          "--crs FILE.wkt names another");
    removed_crs_ =
        crs.choice != Crs::kKeep ? std::optional(read_crs_records(input_.file, header_)) : std::nullopt;
    rewrite(input_, choose_grid(header_.positions, extents, pass), crs, pass);
    if (decides && has_crs(header_)) note_a_swing(pass);
    return !decides || !has_crs(header_) ||
           is_correction(transform, pass.report().tally.input_bounds) == (crs.choice == Crs::kKeep);
  }

  Header header_;
  Points points_;
  Input input_;
  Crs crs_;
  std::string crs_name_;
  mutable std::optional<Crs> removed_crs_;  // Known after a pass that writes.
};

}  // namespace

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options) {
  return std::make_unique<LasDocument>(file, options);
}

}  // namespace vexform::formats::las

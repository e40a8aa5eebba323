#include "vexform/client/formats/generate.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "vexform/client/formats/npy/header.h"
#include "vexform/core/error.h"

namespace vexform::formats {
namespace {

// Appends records to a file, as bytes or as lines of text.
class RecordWriter {
 public:
  RecordWriter(const OutputFile& file, const GenerateOptions& options, std::string_view header,
               std::uint64_t records)
      : file_(file), options_(options), total_(records) {
    buffer_.append(header);
  }

  template <class... Values>
  void put(Values... values) {
    if (options_.ascii) {
      (fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("{} "), values), ...);
    } else {
      const std::size_t size = buffer_.size();
      buffer_.resize(size + (sizeof(values) + ...));
      auto* to = reinterpret_cast<std::byte*>(&buffer_[size]);
      ((store(to, values), to += sizeof(values)), ...);
    }
  }

  void end_record() {
    if (options_.ascii) buffer_[buffer_.size() - 1] = '\n';
    ++records_;
    if (buffer_.size() >= 256 << 10) flush();
  }

  void flush() {
    if (options_.stop.stop_requested()) throw_error(Cause::kCancelled, "cancelled");
    file_.write(written_, std::as_bytes(std::span(buffer_.data(), buffer_.size())));
    written_ += buffer_.size();
    buffer_.clear();
    if (options_.on_progress)
      options_.on_progress("generating", static_cast<double>(records_) / static_cast<double>(total_));
  }

 private:
  const OutputFile& file_;
  const GenerateOptions& options_;
  std::uint64_t total_;
  std::uint64_t records_ = 0;
  std::uint64_t written_ = 0;
  fmt::memory_buffer buffer_;
};

// A grid from pole to pole, twice as wide as high. The seam and the poles repeat their vertices,
// since each copy has its own texture coordinates.
struct Sphere {
  std::uint32_t rings;
  std::uint32_t segments;

  explicit Sphere(std::uint64_t vertices) {
    if (vertices > 4'000'000'000)
      throw_error(Cause::kBadArgument, "a sphere's 32-bit indices allow at most 4000000000 vertices");
    const auto count = static_cast<double>(vertices);
    rings = static_cast<std::uint32_t>(std::max(std::round(std::sqrt(count / 2)) - 1, 2.0));
    segments = static_cast<std::uint32_t>(std::max(std::round(count / (rings + 1)) - 1, 3.0));
  }

  [[nodiscard]] std::uint64_t vertices() const { return std::uint64_t{rings + 1} * (segments + 1); }
  [[nodiscard]] std::uint64_t faces() const { return std::uint64_t{2} * (rings - 1) * segments; }

  void write_vertices(RecordWriter& out, bool positions_only) const {
    std::vector<std::pair<double, double>> around;
    for (std::uint32_t s = 0; s <= segments; ++s) {
      const double longitude = 2 * std::numbers::pi * (s % segments) / segments;
      around.emplace_back(std::cos(longitude), std::sin(longitude));
    }
    for (std::uint32_t r = 0; r <= rings; ++r) {
      const double radius = std::sin(std::numbers::pi * (r % rings) / rings);
      const auto z = static_cast<float>(-std::cos(std::numbers::pi * r / rings));
      for (std::uint32_t s = 0; s <= segments; ++s) {
        const auto x = static_cast<float>((radius * around[s].first) + 0.0);
        const auto y = static_cast<float>((radius * around[s].second) + 0.0);
        out.put(x, y, z);
        if (!positions_only)
          out.put(x, y, z, static_cast<float>(1.0 * s / segments), static_cast<float>(1.0 * r / rings));
        out.end_record();
      }
    }
  }

  // Counter-clockwise from outside. Each pole's row has only the triangles with an area.
  void write_faces(RecordWriter& out) const {
    const auto triangle = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) {
      out.put(std::uint8_t{3}, a, b, c);
      out.end_record();
    };
    for (std::uint32_t r = 0; r < rings; ++r) {
      for (std::uint32_t s = 0; s < segments; ++s) {
        const std::uint32_t below = (r * (segments + 1)) + s;
        const std::uint32_t above = below + segments + 1;
        if (r > 0) triangle(below, below + 1, above + 1);
        if (r + 1 < rings) triangle(below, above + 1, above);
      }
    }
  }
};

void write_cloud(RecordWriter& out, const GenerateOptions& options) {
  std::mt19937_64 random(options.seed);
  // Not a standard distribution, whose values differ between libraries.
  const auto uniform = [&] { return (static_cast<float>(random() >> 40) * 0x1p-23F) - 1; };
  for (std::uint64_t i = 0; i < options.vertices; ++i) {
    const std::array p = {uniform(), uniform(), uniform()};
    out.put(p[0], p[1], p[2]);
    if (options.normals) {
      const float z = uniform();
      const float longitude = uniform() * std::numbers::pi_v<float>;
      const float radius = std::sqrt(1 - (z * z));
      out.put(radius * std::cos(longitude), radius * std::sin(longitude), z);
    }
    for (std::size_t c = 0; options.colors && c < 3; ++c)
      out.put(static_cast<std::uint8_t>((p[c] + 1) * 128));
    out.end_record();
  }
}

std::string ply_header(const Description& d, bool ascii) {
  std::string text = fmt::format("ply\nformat {} 1.0\ncomment generated by vexform\nelement vertex {}\n",
                                 ascii ? "ascii" : "binary_little_endian", d.vertices);
  for (const std::string& name : d.properties)
    text += fmt::format("property {} {}\n", name.size() > 2 ? "uchar" : "float", name);
  if (d.faces > 0) text += fmt::format("element face {}\nproperty list uchar uint vertex_indices\n", d.faces);
  return text + "end_header\n";
}

}  // namespace

Description generate_file(const std::filesystem::path& output, const GenerateOptions& options) {
  const bool ply = format_extension(output) == ".ply";
  if (!ply && format_extension(output) != ".npy")
    throw_error(Cause::kBadArgument, "generate writes .ply and .npy; apply converts those to other formats");
  if (!ply && (options.ascii || options.normals || options.colors))
    throw_error(Cause::kBadArgument, "--ascii, --normals and --colors are for PLY");
  const auto sphere =
      options.figure == Figure::kSphere ? std::optional(Sphere(options.vertices)) : std::nullopt;
  if (sphere && options.colors) throw_error(Cause::kBadArgument, "--colors is for a cloud");

  Description d{.format = ply ? "PLY" : "NPY",
                .vertices = sphere ? sphere->vertices() : options.vertices,
                .faces = sphere && ply ? sphere->faces() : 0,
                .normals = ply && (sphere || options.normals),
                .properties = {"x", "y", "z"}};
  if (d.normals) d.properties.insert(d.properties.end(), {"nx", "ny", "nz"});
  if (sphere && ply) d.properties.insert(d.properties.end(), {"s", "t"});
  if (options.colors) d.properties.insert(d.properties.end(), {"red", "green", "blue"});

  OutputFile file(output, options.existing);
  RecordWriter out(file, options, ply ? ply_header(d, options.ascii) : npy::matrix_header({}, d.vertices, 3),
                   d.vertices + d.faces);
  if (sphere) {
    sphere->write_vertices(out, !ply);
    if (ply) sphere->write_faces(out);
  } else {
    write_cloud(out, options);
  }
  out.flush();
  file.commit();
  return d;
}

}  // namespace vexform::formats

#pragma once

#include "vexform/client/formats/gltf/asset.h"

namespace vexform::formats::gltf {

/// The form of an accessor's elements.
struct Shape {
  Encoding encoding;
  std::size_t components = 0;
  std::uint64_t count = 0;
  std::size_t stride = 0;

  [[nodiscard]] std::size_t element_bytes() const { return components * size_of(encoding.type); }
  [[nodiscard]] std::uint64_t span_bytes() const {
    return count > 0 ? ((count - 1) * stride) + element_bytes() : 0;
  }
};

/// An accessor's elements, in memory.
struct Values : Shape {
  /// Zeros, with no gaps.
  static Values zeros(const Encoding& encoding, std::size_t components, std::uint64_t count);

  [[nodiscard]] std::byte* place(std::uint64_t element, std::size_t component = 0) const {
    return bytes.data() + (element * stride) + (component * size_of(encoding.type));
  }
  [[nodiscard]] double at(std::uint64_t element, std::size_t component = 0) const {
    return decode(encoding, 0, place(element, component));
  }
  void set(std::uint64_t element, std::size_t component, double value) const {
    encode(encoding, 0, value, place(element, component));
  }

  [[nodiscard]] Values pick(std::span<const std::uint32_t> elements) const;

  /// Returns itself. Throws, naming `what` it is, unless it has that many components and elements.
  Values&& expect(std::string_view what, std::size_t wanted_components,
                  std::optional<std::uint64_t> wanted_count = std::nullopt) &&;

  Buffer bytes;
};

/// Where an accessor's elements lie in a buffer, as they are.
struct Stretch : Shape {
  std::size_t buffer = 0;
  std::uint64_t offset = 0;
};

/// Reads accessors, be they sparse, quantised or compressed. What it allocates is in proportion to the file.
class Accessors {
 public:
  explicit Accessors(const Asset& asset) : asset_(asset) {}

  Values read(const Json& index);

  /// Nothing if the primitive has none.
  std::optional<Values> attribute(const Json& primitive, std::string_view name);

  /// Checked against the number of vertices, and counting through them if the primitive has none.
  std::vector<std::uint32_t> indices(const Json& primitive, std::uint64_t vertices);

  /// Nothing if it has no view, or a compressed one.
  [[nodiscard]] std::optional<Stretch> locate(const Json& accessor) const;

  /// A mesh that Draco has decoded.
  struct Decoded {
    std::map<std::uint64_t, Values> attributes;  ///< By their ids.
    std::vector<std::uint32_t> indices;
  };

 private:
  Values read_view(const Json& source, Shape shape, bool strided);
  void apply_sparse(const Json& sparse, const Values& values);
  [[nodiscard]] Buffer read_bytes(const Json& view) const;
  const Decoded* draco_of(const Json& primitive);

  const Asset& asset_;
  std::map<std::size_t, Buffer> inflated_;  // By their views.
  std::optional<std::pair<std::size_t, Decoded>> draco_;
};

}  // namespace vexform::formats::gltf

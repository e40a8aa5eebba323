#pragma once

#include "vexform/client/formats/decomposition.h"
#include "vexform/client/formats/ply/header.h"
#include "vexform/core/layout.h"

// Gaussian splats: each vertex has an orientation, the logarithms of its sizes, and a colour that depends on
// the direction of view.

namespace vexform::formats::ply {

bool holds_splats(const Element& vertex);

/// What one transform does to them, besides moving them.
class Splats {
 public:
  /// Properties that change together.
  struct Part {
    std::vector<std::size_t> properties;

    /// Where `maps` has the linear map that the engine applies. If nowhere, `reshape` changes them.
    std::optional<std::uint16_t> map_start;
  };

  /// Throws Cause::kBadData if the properties are not all there, or the transform is not one for splats.
  Splats(const Element& vertex, const Transform& transform);

  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] const std::vector<double>& maps() const { return maps_; }

  /// Whether colours can only follow the nearest rotation.
  [[nodiscard]] bool approximates() const { return uneven_ && has_harmonics_; }

  /// Changes what no linear map can, in place. `fields` are those of the parts that have no map, in order.
  void reshape(std::span<const AttributeStorage> fields, std::byte* records, std::size_t stride,
               std::uint64_t count) const;

 private:
  void add_harmonics(const Element& vertex, const Linear& turn);
  void stretch(const AttributeStorage& sizes, const AttributeStorage& orientation, std::byte* record) const;

  Linear linear_;
  bool uneven_;
  bool has_harmonics_ = false;
  std::size_t axes_ = 0;
  double growth_ = 0;  // What an even scale adds to each logarithm.
  std::vector<Part> parts_;
  std::vector<double> maps_;
};

}  // namespace vexform::formats::ply

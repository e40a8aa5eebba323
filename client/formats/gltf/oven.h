#pragma once

#include <set>

#include "vexform/client/formats/gltf/patches.h"

namespace vexform::formats::gltf {

/// Transforms the accessors of meshes. One that is shared is transformed once for each different treatment,
/// and keeps its number for the first.
class Oven {
 public:
  /// `json` has the asset's accessors, and is kept in step.
  Oven(const Asset& asset, Pass& pass, Json& json)
      : asset_(asset), pass_(pass), json_(json), accessors_(asset), patches_(asset, accessors_, json) {}

  /// Each mesh of `json` by its transform. Throws if float32 would lose precision.
  void bake_meshes(std::span<const Transform> transforms);

  [[nodiscard]] Asset::Contents contents() { return patches_.contents(); }

 private:
  enum class Treatment : std::uint8_t {
    kPosition,
    kNormal,
    kTangent,
    kPositionDelta,
    kNormalDelta,
    kTangentDelta,
    kRewinding
  };

  // An accessor that is to have some treatment.
  struct Order {
    std::optional<std::size_t> accessor;  // None for the indices of a primitive that has none.
    Treatment treatment;
    Matrix matrix{};
    std::optional<std::size_t> base;  // What a delta is added to.
    std::uint64_t mode = 0;
    std::uint64_t vertices = 0;

    auto operator<=>(const Order&) const = default;
  };

  void take_orders(Json& primitive, const Transform& transform);
  void take_attributes(Json& attributes, const Json* base, const Transform& transform);
  void transform(const Order& order, std::size_t result);
  void divide_by_base(const Order& order, const Transform& linear, const Shape& shape, std::byte* deltas);
  void rewind(const Order& order, std::size_t result);
  void check_precision() const;

  const Asset& asset_;
  Pass& pass_;
  Json& json_;
  Accessors accessors_;
  Patches patches_;
  std::map<Order, std::vector<Json*>> orders_;  // With the places in `json` that are to name the result.
  std::set<std::size_t> needed_as_they_are_;
  std::vector<std::tuple<Transform, Encoding, Bounds>> positions_;
  Report total_;
};

}  // namespace vexform::formats::gltf

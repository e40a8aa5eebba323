#pragma once

#include <algorithm>
#include <span>

#include "vexform/kernels/common/scalar_lanes.h"

// Loads, transforms and stores one record of any layout. The reference backend, the generic CUDA kernel and
// the cpu backend's tail loop all call these functions.

namespace vexform::scalar {

/// The base address and the stride of each array of a chunk.
struct ChunkPointers {
  std::array<const std::byte*, kMaxArrays> inputs{};
  std::array<std::byte*, kMaxArrays> outputs{};
  std::array<std::uint32_t, kMaxArrays> input_strides{};
  std::array<std::uint32_t, kMaxArrays> output_strides{};

  ChunkPointers(const Layout& layout, const Chunk& chunk) : inputs(chunk.inputs), outputs(chunk.outputs) {
    std::ranges::copy(layout.input_strides(), input_strides.begin());
    std::ranges::copy(layout.output_strides(), output_strides.begin());
  }
};

/// Locates the fields of one record.
struct RecordAddress {
  const ChunkPointers& arrays;
  std::uint64_t index;

  [[nodiscard]] VEXFORM_INLINE const std::byte* input(FieldLocation location) const {
    return arrays.inputs[location.array] + (index * arrays.input_strides[location.array]) + location.offset;
  }
  [[nodiscard]] VEXFORM_INLINE std::byte* output(FieldLocation location) const {
    return arrays.outputs[location.array] + (index * arrays.output_strides[location.array]) + location.offset;
  }
};

VEXFORM_INLINE bool needs_full_precision(const Attribute& attribute) {
  return attribute.output.encoding.type != Scalar::kFloat32;
}

/// Loads one component for arithmetic in T. Float arithmetic is used only for float32 storage.
template <class T, class Address>
VEXFORM_INLINE T load_component(const Address& record, const AttributeStorage& storage,
                                std::size_t component) {
  const std::byte* source = record.input(storage.locations[component]);
  if constexpr (std::is_same_v<T, float>) {
    return load<float>(source, storage.encoding.big_endian);
  } else {
    return decode(storage.encoding, component, source);
  }
}

template <class T>
VEXFORM_INLINE void store_component(const RecordAddress& record, const AttributeStorage& storage,
                                    std::size_t component, T value) {
  std::byte* destination = record.output(storage.locations[component]);
  if constexpr (std::is_same_v<T, float>) {
    store(destination, value, storage.encoding.big_endian);
  } else {
    encode(storage.encoding, component, value, destination);
  }
}

template <class T, class Address>
VEXFORM_INLINE Vector<T> load_vector(const Address& record, const AttributeStorage& storage, Role role) {
  const std::size_t component_count = components_of(role);
  return {load_component<T>(record, storage, 0), load_component<T>(record, storage, 1),
          component_count > 2 ? load_component<T>(record, storage, 2) : 0,
          component_count > 3 ? load_component<T>(record, storage, 3) : 1};
}

/// Transforms a position, direction, normal or tangent. `position` is Layout::position(), and under a
/// projective transform it must still hold its input value.
template <class T, class Stats>
VEXFORM_INLINE Vector<T> transform_attribute(const BasicTransformParams<T>& params,
                                             const Attribute& attribute, const Attribute* position,
                                             const RecordAddress& record, const Vector<T>& input,
                                             Stats& stats) {
  const bool full_precision = needs_full_precision(attribute);
  if (is_position(attribute.role))
    return transform_position(params, attribute.role, input, full_precision, stats);
  if (!params.projective || position == nullptr)
    return transform_vector(params, attribute.role, input, nullptr, full_precision, stats);
  const BasePoint<T> base =
      make_base_point(params, position->role, load_vector<T>(record, position->input, position->role));
  return transform_vector(params, attribute.role, input, &base, full_precision, stats);
}

/// Transforms every attribute of one record. `position` is Layout::position().
template <class T, class Stats>
VEXFORM_INLINE void transform_record(const BasicTransformParams<T>& params,
                                     std::span<const Attribute> attributes, const Attribute* position,
                                     const double* maps, const RecordAddress& record, Stats& stats) {
  // Positions are transformed in the second iteration, because in place the other attributes read them.
  for (int iteration = 0; iteration < 2; ++iteration) {
    for (const Attribute& attribute : attributes) {
      if (is_position(attribute.role) != (iteration == 1)) continue;
      const std::size_t component_count = attribute.components();
      ComponentVector<T> components = {{0, 0, 0, 1}};
      for (std::size_t c = 0; c < kMaxComponents; ++c) {
        if (c < component_count) components.values[c] = load_component<T>(record, attribute.input, c);
      }
      if (attribute.role == Role::kLinear) {
        components = apply_linear_map(params, maps + attribute.map_start, component_count, components,
                                      needs_full_precision(attribute), stats);
      } else {
        const Vector<T> result = transform_attribute<T>(
            params, attribute, position, record,
            {components.values[0], components.values[1], components.values[2], components.values[3]}, stats);
        components = {{result.x, result.y, result.z, result.w}};
      }
      for (std::size_t c = 0; c < kMaxComponents; ++c) {
        if (c < component_count) store_component(record, attribute.output, c, components.values[c]);
      }
    }
  }
}

/// Adds the positions of one record to `totals`, and calls `on_point(Vector<double>)` with each result of
/// measure_position.
template <class Totals, class OnPoint>
VEXFORM_INLINE void measure_record(const TransformParams& params, std::span<const Attribute> attributes,
                                   const RecordAddress& record, Totals& totals, const OnPoint& on_point) {
  for (const Attribute& attribute : attributes) {
    if (!is_position(attribute.role)) continue;
    on_point(measure_position(params, attribute.role,
                              load_vector<double>(record, attribute.input, attribute.role), totals));
  }
}

}  // namespace vexform::scalar

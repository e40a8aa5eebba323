#pragma once

#include "vexform/kernels/common/position_reader.h"
#include "vexform/kernels/cuda/launch.cuh"

namespace vexform::cuda {

/// A record of N values that starts with a position, as an item for CUB. It has the largest alignment that
/// its size allows, so that it is loaded and stored with wide instructions.
template <class Stored, std::size_t N>
struct alignas(std::min<std::size_t>(16, (N * sizeof(Stored)) & -(N * sizeof(Stored)))) PackedRecord {
  std::array<Stored, N> values;

  /// Whether `address` can hold an array of these, with a stride of `stride`.
  static bool is_array_at(const std::byte* address, std::size_t stride) {
    return stride == sizeof(PackedRecord) &&
           reinterpret_cast<std::uintptr_t>(address) % alignof(PackedRecord) == 0;
  }

  /// Whether `attribute` is stored in the input from `values[first]` on.
  static bool holds(const Attribute& attribute, Role role, std::size_t first) {
    const AttributeStorage& input = attribute.input;
    return attribute.role == role && scalar::is_native(input, components_of(role)) &&
           size_of(input.encoding.type) == sizeof(Stored) &&
           input.locations[0].offset == first * sizeof(Stored);
  }

  template <Role kRole, std::size_t kFirst = 0>
  [[nodiscard]] VEXFORM_DEVICE scalar::Vector<Stored> get() const {
    return {values[kFirst], values[kFirst + 1], values[kFirst + 2], kRole == Role::kXyzw ? values[N - 1] : 1};
  }

  template <Role kRole, std::size_t kFirst = 0>
  VEXFORM_DEVICE void set(const scalar::Vector<Stored>& v) {
    values[kFirst] = v.x;
    values[kFirst + 1] = v.y;
    values[kFirst + 2] = v.z;
    if constexpr (kRole == Role::kXyzw) values[N - 1] = v.w;
  }
};

}  // namespace vexform::cuda

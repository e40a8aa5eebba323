#pragma once

#include "vexform/kernels/common/record_ops.h"

namespace vexform::scalar {

/// Whether the first `component_count` components are adjacent little-endian floats or doubles.
inline bool is_native(const AttributeStorage& storage, std::size_t component_count) {
  const Scalar type = storage.encoding.type;
  return !is_integer(type) && !storage.encoding.big_endian && storage.is_adjacent(component_count);
}

/// Random access to the Cartesian points in one array of records. Trivially copyable, for use in kernels.
class PositionReader {
 public:
  /// `layout` has one input array and a position.
  PositionReader(const Layout& layout, const Chunk& chunk)
      : records_(chunk.inputs[0]),
        record_count_(chunk.count),
        stride_(layout.input_bytes()),
        storage_(layout.position()->input),
        role_(layout.position()->role) {
    const auto address = reinterpret_cast<std::uintptr_t>(records_) + storage_.locations[0].offset;
    aligned_xyz_ = role_ == Role::kXyz && is_native(storage_, 3) &&
                   (address | stride_) % size_of(storage_.encoding.type) == 0;
  }

  [[nodiscard]] VEXFORM_INLINE std::uint64_t size() const { return record_count_; }

  /// Whether `read_aligned<float>` may be called.
  [[nodiscard]] VEXFORM_INLINE bool is_aligned_float32() const {
    return aligned_xyz_ && storage_.encoding.type == Scalar::kFloat32;
  }

  template <class T>
  [[nodiscard]] VEXFORM_INLINE Vector<double> read_aligned(std::uint64_t index) const {
    const auto* xyz = reinterpret_cast<const T*>(records_ + (index * stride_) + storage_.locations[0].offset);
    return {xyz[0], xyz[1], xyz[2], 1};
  }

  /// `index` must be below `size()`.
  [[nodiscard]] VEXFORM_INLINE Vector<double> read(std::uint64_t index) const {
    if (aligned_xyz_) return is_aligned_float32() ? read_aligned<float>(index) : read_aligned<double>(index);
    return to_cartesian(role_, load_vector<double>(Address{records_ + (index * stride_)}, storage_, role_));
  }

  /// Returns NaN if `index` is out of range.
  [[nodiscard]] VEXFORM_INLINE Vector<double> read_checked(std::uint64_t index) const {
    return index < record_count_ ? read(index) : make_nan_vector<double>();
  }

 private:
  struct Address {
    const std::byte* record;

    [[nodiscard]] VEXFORM_INLINE const std::byte* input(FieldLocation location) const {
      return record + location.offset;
    }
  };

  const std::byte* records_;
  std::uint64_t record_count_;
  std::size_t stride_;
  AttributeStorage storage_;
  Role role_;
  bool aligned_xyz_;
};

}  // namespace vexform::scalar

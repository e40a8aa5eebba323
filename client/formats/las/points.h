#pragma once

#include "vexform/client/formats/field_meanings.h"
#include "vexform/client/formats/las/header.h"

namespace vexform::formats::las {

/// What the record of a point holds.
class Points {
 public:
  Points(const InputFile& file, const Header& header);

  /// Returns the points at `offset`, with all that `pass` transforms, and with the positions stored as
  /// `output`.
  [[nodiscard]] FixedRecords make_records(std::uint64_t offset, std::uint64_t count, const Encoding& output,
                                          Pass& pass) const;

  /// One number of the extra bytes.
  struct ExtraValue {
    std::uint16_t offset;  ///< In a point.
    Scalar type;
    std::size_t descriptor_offset;  ///< In the body of the Extra Bytes VLR.
    std::size_t component;
    std::uint8_t options;  ///< Of its descriptor.
  };

  [[nodiscard]] std::span<const ExtraValue> extra_values() const { return extra_values_; }

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  /// Whether the extra bytes have a normal that is transformed, or one that is not.
  [[nodiscard]] bool has_normals() const { return normal_.has_value(); }
  [[nodiscard]] bool has_other_normals() const { return other_normals_; }

  /// From 1 on, and 0 if it has none.
  [[nodiscard]] std::size_t return_number(const std::byte* point) const {
    return load<std::uint8_t>(point + 14) & (header_.extended() ? 0x0F : 0x07);
  }

 private:
  void add(std::string name, Scalar type, std::size_t offset, std::uint8_t mask = 0);
  void add_standard();
  void scale_last(std::string_view descriptor, std::size_t component);
  void add_extra(std::string_view descriptors);
  void find_normal();

  const Header& header_;
  std::vector<Column> columns_;
  std::vector<ExtraValue> extra_values_;
  std::optional<Attribute> normal_;
  bool other_normals_ = false;
};

}  // namespace vexform::formats::las

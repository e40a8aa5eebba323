#pragma once

#include "vexform/client/formats/document.h"
#include "vexform/client/formats/field_meanings.h"

namespace vexform::formats {

/// A named part of a binary record.
struct Member {
  std::string name;
  std::optional<Encoding> encoding;  ///< Of its numbers, if it holds any.
  std::uint64_t size = 0;            ///< In bytes.

  [[nodiscard]] std::uint64_t count() const { return encoding ? size / size_of(encoding->type) : 0; }
};

/// Records whose members follow one another, and say by their names what they are.
class Structure {
 public:
  /// Throws unless the geometry's members are single numbers, of one type for each vector.
  Structure(std::vector<Member> members, const Namer& namer);

  [[nodiscard]] std::span<const Member> members() const { return members_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }
  [[nodiscard]] std::size_t stride() const { return offsets_.back(); }

  /// All but the format and the count.
  [[nodiscard]] Description describe() const;

  /// Returns `count` records at `offset`, with all that `pass` transforms. If it widens, the positions and
  /// the viewpoints come out as float64.
  [[nodiscard]] FixedRecords make_records(std::string name, std::uint64_t offset, std::uint64_t count,
                                          Pass& pass) const;

  /// Returns the indices of the members that `pass` writes as float64.
  [[nodiscard]] std::vector<std::size_t> find_widened_members(Pass& pass) const;

  /// The members that are one number and no geometry.
  [[nodiscard]] std::vector<Column> columns() const;

 private:
  std::vector<Member> members_;
  std::vector<Group> groups_;
  std::vector<Encoding> encodings_;  // Of each group.
  std::vector<std::uint16_t> offsets_ = {0};
};

}  // namespace vexform::formats

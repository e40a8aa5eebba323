#pragma once

#include <map>

#include "vexform/client/formats/structure.h"

namespace vexform::formats::pcd {

enum class Storage : std::uint8_t { kAscii, kBinary, kCompressed };

inline constexpr auto kStorageNames =
    std::to_array<std::string_view>({"ascii", "binary", "binary_compressed"});

struct Header {
  /// Safe on any bytes. Throws Cause::kBadData.
  explicit Header(const InputFile& file);

  /// The words after a keyword, which is in lower case. None if it has no line.
  [[nodiscard]] std::vector<std::string_view> words(const std::string& keyword) const;

  /// `text`, with other words after some keywords. A line that it lacks is added.
  [[nodiscard]] std::string with(const std::map<std::string, std::string>& changes) const;

  [[nodiscard]] bool organised() const { return width > 1 && height > 1; }

  std::string text;  ///< Every byte before the data.
  Storage storage = Storage::kAscii;
  std::vector<Member> members;
  std::uint64_t width = 0;
  std::uint64_t height = 1;
  std::uint64_t points = 0;
  char line_end = '\n';

 private:
  void read_members();
  [[nodiscard]] std::optional<std::uint64_t> number(const std::string& keyword) const;

  std::map<std::string, Range> values_;  // Where `text` has what follows each keyword.
};

}  // namespace vexform::formats::pcd

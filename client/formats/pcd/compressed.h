#pragma once

#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/pcd/header.h"

namespace vexform::formats::pcd {

/// The data of a binary_compressed file: one LZF stream of the points, field by field. It is held in memory.
class Compressed {
 public:
  Compressed(const InputFile& file, const Header& header, const Structure& structure);

  /// Takes `pass` through the points, and returns the offset after them.
  std::uint64_t run(Pass& pass, FixedRecords records) const;

 private:
  const Structure& structure_;
  std::uint64_t packed_bytes_;
  Buffer fields_;
};

}  // namespace vexform::formats::pcd

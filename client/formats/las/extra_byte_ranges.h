#pragma once

#include "vexform/client/formats/las/points.h"

namespace vexform::formats::las {

/// Updates the minimum and maximum that the descriptors of transformed extra bytes declare.
class ExtraByteRanges {
 public:
  /// Makes `records` report its results to this object.
  void observe(const Points& points, FixedRecords& records);

  /// `body_offset` is where the body of the Extra Bytes VLR is in `output`.
  void write(const OutputFile& output, std::uint64_t body_offset) const;

 private:
  struct RawRange {
    Points::ExtraValue value;
    double min = INFINITY;
    double max = -INFINITY;
  };

  void include(std::span<const std::byte> points, std::size_t stride);

  std::mutex mutex_;
  std::vector<RawRange> ranges_;
};

}  // namespace vexform::formats::las

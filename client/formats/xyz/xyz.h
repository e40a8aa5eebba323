#pragma once

#include "vexform/client/formats/document.h"

// Text with a point on each line: XYZ, CSV, TXT and PTS.

namespace vexform::formats::xyz {

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& options);

/// False for text that is plainly something else, such as a README, a matrix or KITTI's poses.
bool holds_points(const std::filesystem::path& path);

std::unique_ptr<Target> make_target();

}  // namespace vexform::formats::xyz

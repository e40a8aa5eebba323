#pragma once

#include <filesystem>
#include <string>

namespace vexform::batch {

/// Returns a checksum of a file's content: the sum of the XXH3 hashes of its 256 KiB blocks, each seeded with
/// its index. It uses up to `thread_count` threads, or one for each core if that is 0.
std::string compute_file_digest(const std::filesystem::path& path, std::size_t thread_count = 0);

}  // namespace vexform::batch

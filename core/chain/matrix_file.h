#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "vexform/core/matrix_types.h"

namespace vexform {

/// A matrix from 16 numbers, 12 (3×4, affine) or 9 (3×3, linear), by rows or by columns.
Matrix matrix_from(std::span<const double> numbers, bool by_columns = false);

/// Reads one matrix, by rows, as CloudCompare, numpy.savetxt, a spreadsheet or a KITTI pose has it.
/// In a file of several keys, `key` selects one. Throws Cause::kBadChain, naming the file and the line.
Matrix read_matrix_file(const std::filesystem::path& path, std::string_view key = {});

/// The text of a chain or matrix file. Throws Cause::kBadChain if unreadable or over kMaxChainBytes.
std::string read_chain_file(const std::filesystem::path& path);

}  // namespace vexform

#pragma once

#include "vexform/client/batch/batch.h"

namespace vexform::batch {

/// A file of a batch.
struct Entry {
  std::string name;  ///< Below the input folder.
  std::uint64_t size = 0;
  Chain own;
  std::string undo_record;  ///< For UndoRecord. Empty unless the batch is an undo.
  std::string error;        ///< Why it cannot be done, if that is known already.
};

/// The files of a known format below `folder`, by name, with numbers in their order. It leaves out what is
/// hidden, and enters neither a link nor `avoided`. Both paths are canonical.
std::vector<Entry> list_inputs(const std::filesystem::path& folder, const std::filesystem::path& avoided,
                               const Globs& globs, std::vector<std::string>& notes);

bool is_chosen(const std::filesystem::path& name, const Globs& globs);

}  // namespace vexform::batch

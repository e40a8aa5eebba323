#pragma once

#include "vexform/client/batch/listing.h"
#include "vexform/client/formats/json.h"

// What a report records so that a file can be undone, and how that is applied.

namespace vexform::batch {

/// Returns the value of a report line's "undo" key. It has only what differs from the defaults.
formats::Json make_undo_record(const formats::ApplyOptions& options, const formats::Applied& applied,
                               bool converted);

/// Returns the inverse of each entry that the report in `directory` lists. Sets that entry's undo record, or
/// its error if it cannot be undone. `chain` and `options` are those of this command.
std::map<std::string, Chain> plan_undo(const std::filesystem::path& directory, const Chain& chain,
                                       const formats::ApplyOptions& options, std::vector<Entry>& entries);

/// An Entry::undo_record, parsed. It does nothing for an entry that is not being undone.
class UndoRecord {
 public:
  explicit UndoRecord(std::string_view text);

  /// Whether the command's chain was given to identify the original run, and must not be applied.
  [[nodiscard]] bool ignores_common_chain() const;

  void apply_to(formats::ApplyOptions& options) const;

  /// Throws if the result shows that the file could not be undone.
  void check_result(const formats::Applied& applied) const;

 private:
  formats::Json json_;
};

}  // namespace vexform::batch

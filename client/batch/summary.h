#pragma once

#include "vexform/client/batch/batch.h"
#include "vexform/client/formats/json.h"

// A batch's summary, as the command and Python tell it.

namespace vexform::batch {

formats::Json json_of(const Summary& summary, const std::filesystem::path& to, bool dry_run);

/// Its own, and the first few of its files'. A thousand files often have one between them.
std::vector<std::string> notes_of(const Summary& summary);

}  // namespace vexform::batch

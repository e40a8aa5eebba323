#pragma once

#include "bindings.h"
#include "vexform/client/batch/batch.h"

// Options as dicts, by the names of files.py.

namespace vexform::python {

batch::Options options_from(const nb::dict& given);

/// Of those that bear on one file, for another process.
nb::dict dict_of(const formats::ApplyOptions& options);

}  // namespace vexform::python

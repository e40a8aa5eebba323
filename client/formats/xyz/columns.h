#pragma once

#include "vexform/client/formats/text/rows.h"
#include "vexform/client/formats/xyz/sample.h"

namespace vexform::formats::xyz {

struct TableFormat : RowFormat {
  bool has_inferred_normals = false;
  bool has_ambiguous_unit_vectors = false;  ///< Three unnamed columns that could be normals or colors.
};

/// Works out what each column is, from `options.columns` or else the header. Throws where that is ambiguous.
/// Some rows must be in the sample.
TableFormat format_of(const InputFile& file, const Sample& sample, const ReadOptions& options);

/// Whether a line above the rows names x and y.
bool has_header(const Sample& sample);

}  // namespace vexform::formats::xyz

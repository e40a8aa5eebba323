#pragma once

#include <vector>

#include "vexform/client/formats/ply/plan.h"

// Elements whose records are not all of one size. The plan must outlive what these return.

namespace vexform::formats::ply {

VariableRecords binary_records(const Plan& plan, std::uint64_t offset);

VariableRecords ascii_records(const Plan& plan, std::uint64_t offset, const InputFile& file, char line_end,
                              const Transform& transform);

/// A block's geometry on its way through the engine, in Plan::staged_layout.
class Staging {
 public:
  Staging(const Plan& plan, const std::optional<Layout>& layout)
      : layout_(layout), slots_(plan.slots), stride_(layout ? layout->output_bytes() : 0) {}

  Chunk prepare(std::uint64_t records) {
    inputs_.resize(std::max(inputs_.size(), records * slots_));
    outputs_.resize(std::max(outputs_.size(), records * stride_));
    return {layout_ ? records : 0, inputs_.data(), outputs_.data()};
  }

  /// Record after record, slot after slot.
  double* inputs() { return inputs_.data(); }

  [[nodiscard]] const AttributeStorage& field(const Treatment& component) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a component implies a layout
    return layout_->attributes()[component.geometry].output;
  }

  [[nodiscard]] const std::byte* output(std::uint64_t record) const { return &outputs_[record * stride_]; }

 private:
  std::optional<Layout> layout_;
  std::size_t slots_;
  std::size_t stride_;
  std::vector<double> inputs_;
  std::vector<std::byte> outputs_;
};

}  // namespace vexform::formats::ply

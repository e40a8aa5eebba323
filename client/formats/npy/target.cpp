#include "vexform/client/formats/target.h"

#include "vexform/client/formats/npy/header.h"
#include "vexform/client/formats/npy/npy.h"

namespace vexform::formats::npy {
namespace {

class NpyTarget final : public Target {
 public:
  NpyTarget() : Target({}) {}

  // It is padded to 128 bytes, whatever the count.
  [[nodiscard]] std::string header(const Schema& schema, std::uint64_t vertices) const override {
    return matrix_header({schema.positions}, vertices, 3);
  }

  [[nodiscard]] std::string encode(const Rows& rows) const override { return rows.packed_positions(); }
};

}  // namespace

std::unique_ptr<Target> make_target() { return std::make_unique<NpyTarget>(); }

}  // namespace vexform::formats::npy

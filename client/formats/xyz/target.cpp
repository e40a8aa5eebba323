#include "vexform/client/formats/target.h"

#include "vexform/client/formats/xyz/xyz.h"

namespace vexform::formats::xyz {
namespace {

class XyzTarget final : public Target {
 public:
  XyzTarget() : Target({}) {}

  [[nodiscard]] std::string header(const Schema& /*schema*/, std::uint64_t /*vertices*/) const override {
    return {};
  }

  [[nodiscard]] std::string encode(const Rows& rows) const override {
    std::string text;
    for (std::uint64_t row = 0; row < rows.count(); ++row) {
      rows.print_position(row, text);
      text += '\n';
    }
    return text;
  }
};

}  // namespace

std::unique_ptr<Target> make_target() { return std::make_unique<XyzTarget>(); }

}  // namespace vexform::formats::xyz

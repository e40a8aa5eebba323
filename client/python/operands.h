#pragma once

#include "view.h"

namespace vexform::python {

/// The arrays of one call, as a Layout and a Chunk. It is made and destroyed with the GIL held.
class Operands {
 public:
  struct Given {
    nb::handle points;
    nb::handle out = nb::none();  ///< With none, the layout's outputs are those of a new array.
    nb::handle normals = nb::none();
    nb::handle normals_out = nb::none();
    std::optional<std::string_view> layout;
    bool whole = true;  ///< Further columns pass through, and are not left out.
  };

  explicit Operands(const Given& given);

  [[nodiscard]] const Layout& layout() const { return arrangement_->layout; }
  [[nodiscard]] const Chunk& chunk() const { return chunk_; }
  [[nodiscard]] std::optional<int> device() const { return points_.device; }

  /// Throws if four columns were taken for xyzw, and a w is not 1. It needs no GIL.
  void check_guess() const;

  /// Throws Cause::kPrecisionLost if `out` cannot hold the columns that pass through. It needs no GIL.
  void check_passing() const;

 private:
  struct Key {
    std::array<Shape, 4> shapes;
    Role role;
    bool whole;

    bool operator==(const Key&) const = default;
  };

  // Where an array of the layout starts: in which of the points and the normals, and how far in.
  using Start = std::pair<bool, std::int64_t>;

  struct Arrangement {
    Key key;
    Layout layout;
    std::vector<Start> inputs;
    std::vector<Start> outputs;
  };

  [[nodiscard]] Role role_for(std::optional<std::string_view> layout) const;
  static Arrangement arrange(const Key& key);

  View points_;
  View normals_;
  View out_;
  View normals_out_;
  bool guessed_;
  std::shared_ptr<const Arrangement> arrangement_;
  Chunk chunk_;
};

}  // namespace vexform::python

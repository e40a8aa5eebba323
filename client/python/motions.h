#pragma once

#include "bindings.h"

namespace vexform::python {

/// A chain that is composed once, however often it is used; or a transform. Its members need the GIL.
class KeptMotion {
 public:
  explicit KeptMotion(Chain chain) : chain_(std::move(chain)), measures_(chain_.measures()) {}
  explicit KeptMotion(const Transform& transform);

  [[nodiscard]] bool measures() const { return measures_; }

  /// For a transform, its matrix as one step. Throws if it has a camera, which that would lose.
  [[nodiscard]] const Chain& chain() const;

  /// Throws if it measures.
  [[nodiscard]] const Transform& transform() const;

  [[nodiscard]] TransformOrChain motion() const { return measures_ ? TransformOrChain(chain_) : transform(); }

  /// As a message of the wire, to be pickled.
  [[nodiscard]] nb::bytes bytes() const;
  static KeptMotion from_bytes(const nb::bytes& bytes);

 private:
  Chain chain_;
  bool measures_ = false;
  bool composed_ = false;
  mutable std::optional<Transform> transform_;
};

/// From a list of them, or an array of 4 x 4 matrices.
std::vector<TransformOrChain> motions_from(nb::handle given);

}  // namespace vexform::python

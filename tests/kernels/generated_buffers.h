#pragma once

#include <string>
#include <vector>

#include "vexform/core/engine.h"

// The layouts, chains and data that every engine is tried on.

namespace vexform::testing {

struct NamedLayout {
  std::string name;
  Layout layout;
};

/// Every role, type and arrangement.
const std::vector<NamedLayout>& layouts();
const Layout& layout_named(std::string_view name);

/// Affine, a mirror, singular, projective, and behind a camera. The first two keep the plane z = 0.
std::vector<Transform> transforms_for(const Layout& layout);

enum class Values : std::uint8_t {
  kOrdinary,
  kHostile,  ///< With NaN, infinities, signed zeros, denormals and zero vectors among them.
};

/// Arrays of random records, with random bytes in the gaps and guard bytes on both sides.
/// Copies are independent, so two engines can each be given the same specimen.
class GeneratedBuffers {
 public:
  struct Shape {
    std::uint64_t count = 0;
    Values values = Values::kOrdinary;
    bool in_place = false;
    std::size_t input_shift = 0;  ///< From a 64-byte boundary.
    std::size_t output_shift = 0;
  };

  GeneratedBuffers(const Layout& layout, const Shape& shape);

  [[nodiscard]] Chunk chunk();

  /// Empty if every byte is the same, inputs and guards included, but for the payloads of NaNs.
  [[nodiscard]] std::string difference_from(GeneratedBuffers& expected);

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  void fill(Values values);
  void canonicalise_nans();

  const Layout* layout_;
  Shape shape_;
  std::vector<std::vector<Line>> arrays_;  // The inputs, and then the outputs unless in place.
};

}  // namespace vexform::testing

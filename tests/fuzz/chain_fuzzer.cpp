// As a chain or as a matrix file, any text is either refused with an Error, or composes to a matrix of finite
// numbers.

#include <cmath>
#include <cstdlib>

#include "../assertions.h"
#include "vexform/core/chain/chain.h"
#include "vexform/core/chain/matrix_file.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace vexform;
  static const vexform::testing::TemporaryDirectory kFolder;
  Measurement geometry;
  geometry.points = 2;
  geometry.bounds = {{-1, 0, 2}, {3, 5, 2.5}};
  try {
    const Transform transform =
        Chain::parse({data, size}, FileAccess::kRefuse).compose([&](const Transform&, Centroid) {
          return geometry;
        });
    for (const Vec4& row : transform.matrix()) {
      if (!std::ranges::all_of(row, [](double entry) { return std::isfinite(entry); })) std::abort();
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  try {
    std::filesystem::remove(kFolder.path() / "matrix");
    read_matrix_file(kFolder.write("matrix", {data, size}));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}

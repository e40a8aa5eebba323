// The reference engine's float32 arithmetic, against the formula and the error bound in docs/results.md.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "../assertions.h"
#include "generated_buffers.h"
#include "sample_meshes.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

constexpr Options kFloat32Options = {.allow_precision_loss = true, .arithmetic = Arithmetic::kFloat32};

RC_GTEST_PROP(Float32Arithmetic, PositionsFollowTheDocumentedFormulaAndErrorBound, (unsigned seed)) {
  std::mt19937 random(seed);
  Matrix matrix = Transform().matrix();
  for (std::size_t row = 0; row < 3; ++row) {
    for (double& entry : matrix[row]) entry = std::uniform_real_distribution(-50.0, 50.0)(random);
  }
  const Mesh mesh = random_mesh(50, 0, seed);
  std::vector<float> actual(mesh.points.size());
  ReferenceEngine().transform(Transform(matrix), packed_xyz(), {50, mesh.points.data(), actual.data()},
                              kFloat32Options);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto& row = matrix[i % 3];
    auto expected = static_cast<float>(row[3]);
    long double exact = row[3];
    long double magnitude_sum = std::fabs(exact);
    for (std::size_t column = 0; column < 3; ++column) {
      const float coordinate = mesh.points[i - (i % 3) + column];
      expected = std::fmaf(static_cast<float>(row[column]), coordinate, expected);
      exact += static_cast<long double>(row[column]) * coordinate;
      magnitude_sum += std::fabs(row[column] * coordinate);
    }
    RC_ASSERT(actual[i] == expected);
    RC_ASSERT(std::fabs(actual[i] - exact) <= 0x1p-22L * magnitude_sum);
  }
}

TEST(Float32Arithmetic, NormalsHaveUnitLengthAtEveryMagnitude) {
  for (const float scale : {0x1p-147F, 0x1p-70F, 1.0F, 0x1p70F, 0x1p124F}) {
    std::array normal = {3 * scale, 0.0F, 4 * scale};
    ReferenceEngine().transform(Chain().rotate(Axis::kZ, degrees(90)).compose(),
                                layout_named("normals alone"), {1, normal.data(), normal.data()},
                                kFloat32Options);
    EXPECT_EQ(normal, (std::array{0.0F, 0.6F, 0.8F})) << scale;
  }
}

TEST(Float32Arithmetic, OtherTypesKeepFloat64Arithmetic) {
  for (const std::string_view name : {"xyz64", "widening", "narrowing", "scaled integers", "xyz32"}) {
    const Layout& layout = layout_named(name);
    GeneratedBuffers float64_result(layout, {100});
    GeneratedBuffers float32_result = float64_result;
    ReferenceEngine().transform(transforms_for(layout)[2], layout, float64_result.chunk(),
                                {.allow_precision_loss = true});
    ReferenceEngine().transform(transforms_for(layout)[2], layout, float32_result.chunk(), kFloat32Options);
    EXPECT_EQ(float32_result.difference_from(float64_result).empty(), name != "xyz32") << name;
  }
}

TEST(Float32Arithmetic, AMatrixEntryBeyondFloat32IsAnOverflow) {
  std::array point = {1e-30F, 0.0F, 0.0F};
  std::array<float, 3> output{};
  EXPECT_TRUE(throws_error(Cause::kOverflow, "overflow float32", [&] {
    ReferenceEngine().transform(Chain().scale(1e40).compose(), packed_xyz(), {1, point.data(), output.data()},
                                kFloat32Options);
  }));
}

}  // namespace
}  // namespace vexform::testing

// The reference's culling and z-buffer, against worked examples and a plain ray caster in long double.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <glm/glm.hpp>

#include "../assertions.h"
#include "sample_meshes.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

using WidePoint = glm::vec<3, long double>;
using Indices = std::vector<std::uint64_t>;

Images draw(const Mesh& mesh, std::string_view camera, const ImageSize& size) {
  return {*mesh.upload_to(*std::make_unique<ReferenceEngine>()), {Chain::parse(camera)}, size};
}

Indices inside(const Mesh& mesh, std::string_view chain, const Region& region) {
  return mesh.upload_to(*std::make_unique<ReferenceEngine>())->indices_in(Chain::parse(chain), region);
}

TEST(Sight, APinholePointLandsOnTheNearestPixelCountedFromTheTop) {
  const Mesh mesh{{-0.98F, 0, 2, /**/ 2.9F, 0.9F, 2, /**/ 3.1F, 1.1F, 2, /**/ -1.02F, 0, 2, /**/ -1, -1, -1,
                   /**/ 0, 0, 0}};
  const Images images = draw(mesh, "pinhole 1 1 0 0", {3, 2});
  EXPECT_EQ(images.index, (std::vector{0, 1, -1, -1, -1, 2}));
  EXPECT_EQ(images.depth, (std::vector<float>{2, 2, 0, 0, 0, 2}));
  EXPECT_EQ(inside(mesh, "pinhole 1 1 0 0", {.image = ImageSize{3, 2}}), (Indices{0, 1, 2}));
  EXPECT_EQ(inside(mesh, "pinhole 1 1 0 0", {.in_view = true}), (Indices{0, 1, 2, 3}));
  // A camera matrix has no scale of its own, and depth is in the data's units whatever it is.
  EXPECT_EQ(draw(mesh, "camera rows 8 0 0 0  0 8 0 0  0 0 8 0", {3, 2}), images);
}

TEST(Sight, AViewportCountsFromTheBottomAndOrthoSeesDepthsOfZeroAndBelow) {
  const Mesh mesh{{0.5, 0.5, -1, /**/ 0.5, 0.5, 2, /**/ 0.5, 0.5, 1, /**/ 1.5, 1.5, 0, /**/ 1.5, 1.5, -0.0F,
                   /**/ 0.5, 1.5, 4}};
  const Images images = draw(mesh, "ortho 0 2 0 2 -3 3", {2, 2});
  EXPECT_EQ(images.index, (std::vector{-1, 3, 1, -1}));
  EXPECT_EQ(images.depth[1], 0);
  EXPECT_EQ(images.depth[2], -2);
  EXPECT_TRUE(std::isnan(images.depth[0]));
  EXPECT_EQ(draw(mesh, "ortho 0 2 0 2 -3 3 zero-to-one | viewport 0 0 2 2", {2, 2}), images);
  EXPECT_EQ(draw(mesh, "ortho 0 2 0 2 3 -3", {2, 2}), images);
  EXPECT_EQ(draw(mesh, "ortho 0 2 0 2 0.5 3", {2, 2}).depth, (std::vector<float>{0, 0, 1, 0}));
}

TEST(Sight, PointsOnTheFacesOfTheVolumeLandInTheOuterPixels) {
  const Mesh mesh{{-0.3F, -0.3F, 0, 0.3F, -0.3F, 0, -0.3F, 0.3F, 0, 0.3F, 0.3F, 0}};
  for (const auto* chain :
       {"fit cube 2 | ortho -1 1 -1 1 -1 1", "fit cube 2 | ortho -1 1 -1 1 -1 1 | viewport 0 0 3 2"}) {
    EXPECT_EQ(draw(mesh, chain, {3, 2}).index, (std::vector{2, -1, 3, 0, -1, 1}));
  }
  const Mesh exact{{-1, -1, 0, 1, 1, 0}};
  EXPECT_EQ(inside(exact, "ortho -1 1 -1 1 -1 1 | viewport 0 0 3 2", {.image = ImageSize{3, 2}}),
            (Indices{0, 1}));
  EXPECT_EQ(inside(exact, "ortho -1 1 -1 1 -1 1 | viewport 0 0 4 2", {.image = ImageSize{3, 2}}),
            (Indices{0}));
}

TEST(Sight, AFlattenedModelCanBeSeenInPerspective) {
  EXPECT_EQ(draw({{0, 0, 7}}, "scale 1 1 0 | translate 0 0 -2 | perspective 60 1 0.1 10", {1, 1}).depth[0],
            2);
}

TEST(Sight, NothingIsDrawnOutsideASmallViewport) {
  const Mesh wall{{-99, -99, -1, 99, -99, -1, 0, 99, -1}, {{0, 1, 2}}};
  EXPECT_EQ(draw(wall, "perspective 90 1 0.5 2 | viewport 1 0 2 1", {4, 2}).index,
            (std::vector{-1, -1, -1, -1, -1, 0, 0, -1}));
}

TEST(Sight, TheViewVolumeIncludesItsFacesWhateverFollowsTheCamera) {
  const Mesh mesh{{1,          -1, -1,     /**/ 3, 3,      -3,
                   /**/ 0,     0,  -0.99F, /**/ 0, 0,      -3.01F,
                   /**/ 2.01F, 0,  -2,     /**/ 0, -2.01F, -2,
                   /**/ 0,     0,  2,      /**/ 0, 0,      std::numeric_limits<float>::quiet_NaN()}};
  for (const auto* chain :
       {"perspective 90 1 1 3", "frustum 3 -3 -3 3 3 1", "frustum -1 1 -1 1 1 3 | rotate x 45"})
    EXPECT_EQ(inside(mesh, chain, {.in_view = true}), (Indices{0, 1})) << chain;
  EXPECT_EQ(inside(mesh, "ortho -3 1 -1 3 1 3", {.in_view = true}), (Indices{0}));
  EXPECT_EQ(inside(mesh, "translate 1 0 0", {.box = Bounds{{2, -1, -3}, {4, 3, -1}}}), (Indices{0, 1, 4}));
  EXPECT_EQ(inside(mesh, "", {}).size(), 7);
}

TEST(Sight, ChainsThatGiveNoDepthAreRefused) {
  const Mesh mesh{{0, 0, 1}};
  const std::string warp = "matrix rows 1 0 0 0  0 1 0 0  0 0 1 0  0.1 0 0 1 projective";
  EXPECT_TRUE(throws_error(Cause::kBadChain, "before the camera",
                           [&] { draw(mesh, warp + " | pinhole 1 1 0 0", {1, 1}); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "follows the camera",
                           [&] { draw(mesh, "pinhole 1 1 0 0 | " + warp, {1, 1}); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "camera step", [&] { inside(mesh, warp, {.in_view = true}); }));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "from 1 to 0 in y",
                           [&] { inside(mesh, "", {.box = Bounds{{0, 1, 0}, {}}}); }));
}

// Möller and Trumbore's test, for a ray from the origin. `inset` is the least barycentric weight.
struct Hit {
  long double distance;
  long double inset;
};

Hit cast(const WidePoint& ray, const Mesh& mesh, const Triangle& triangle) {
  const auto corner = [&](std::size_t i) {
    const float* p = &mesh.points[3 * triangle[i]];
    return WidePoint(p[0], p[1], p[2]);
  };
  const WidePoint ab = corner(1) - corner(0);
  const WidePoint ac = corner(2) - corner(0);
  const WidePoint across = glm::cross(ray, ac);
  const WidePoint back = glm::cross(-corner(0), ab);
  const long double determinant = glm::dot(ab, across);
  const long double u = glm::dot(-corner(0), across) / determinant;
  const long double v = glm::dot(ray, back) / determinant;
  return {glm::dot(ac, back) / determinant, std::min({u, v, 1 - u - v})};
}

// The triangles lie all around the eye, so most of them cross the near plane.
RC_GTEST_PROP(Sight, TrianglesAreWhereRaysMeetThem, (unsigned seed, bool pinhole)) {
  Mesh mesh = random_mesh(18, 0, seed);
  for (std::uint32_t i = 0; i < 18; i += 3) mesh.triangles.push_back({i, i + 1, i + 2});
  const Images images =
      draw(mesh, pinhole ? "pinhole 20 20 19.5 9.5" : "frustum -0.25 0.25 -0.125 0.125 0.25 0.75", {40, 20});
  for (int pixel = 0; pixel < 800; ++pixel) {
    const int row = pixel / 40;
    const long double down = (row - 9.5L) / 20;
    const WidePoint ray(((pixel % 40) - 19.5L) / 20, pinhole ? down : -down, pinhole ? 1 : -1);
    std::pair<long double, int> nearest = {kInfinity, -1};
    for (int i = 0; i < 6; ++i) {
      const auto [distance, inset] = cast(ray, mesh, mesh.triangles[i]);
      const bool seen = inset >= 0 && (pinhole ? distance > 0 : distance >= 0.25 && distance <= 0.75);
      if (seen) nearest = std::min(nearest, {distance, i});
    }
    RC_ASSERT(images.index[pixel] == nearest.second);
    RC_ASSERT(std::abs(images.depth[pixel] - (nearest.second < 0 ? 0 : nearest.first)) <= 1e-7);
  }
}

// Corners and edges fall on pixel centres, but for rounding, which is where cracks open.
RC_GTEST_PROP(Sight, ASheetHasNoCracks, (unsigned seed)) {
  std::mt19937 random(seed);
  const double focal = std::uniform_real_distribution<double>(3, 90)(random);
  const std::uint32_t cell = 1 + (random() % 20);
  const std::uint32_t side = (40 / cell) + 4;
  std::vector<double> points;
  std::vector<Triangle> triangles;
  for (std::uint32_t i = 0; i < side * side; ++i) {
    const double depth = std::uniform_real_distribution<double>(1, 9)(random);
    const std::uint32_t row = i / side;
    points.insert(points.end(),
                  {((i % side) - 1.0) * cell * depth / focal, (row - 1.0) * cell * depth / focal, depth});
    if (i % side == 0 || row == 0) continue;
    triangles.insert(triangles.end(), {{i, i - 1, i - side - 1}, {i - side, i, i - side - 1}});
  }
  ReferenceEngine engine;
  const auto sheet =
      engine.borrow(Layout::packed(Role::kXyz, Scalar::kFloat64), {side * side, points.data()}, triangles);
  RC_ASSERT(std::ranges::min(Images(*sheet, {Chain().pinhole(focal, focal, 0, 0)}, {40, 40}).index) >= 0);
}

TEST(Sight, OfCoincidentTrianglesTheFirstWins) {
  const Mesh mesh{{-9, -9, 3, 9, -9, 3, 0, 9, 3}, {{0, 0, 1}, {2, 1, 0}, {0, 1, 2}}};
  const Images images = draw(mesh, "pinhole 9 9 1 1", {3, 3});
  EXPECT_EQ(images.index, std::vector(9, 1));
  EXPECT_EQ(images.depth, std::vector(9, 3.0F));
}

}  // namespace
}  // namespace vexform::testing

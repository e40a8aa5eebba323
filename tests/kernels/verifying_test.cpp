// That verification of resident buffers can fail.

#include <gtest/gtest.h>

#include "../assertions.h"
#include "sample_meshes.h"
#include "vexform/kernels/engine/verifying_buffer.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

TEST(Verified, EveryOperationNoticesATwinThatDiffers) {
  ReferenceEngine engine;
  const Mesh mesh{{0, 0, 1, 1, 0, 1, 2, 0, 3}};
  const Mesh other{{0, 0, 1, 1, 0, 2, 2, 0, 3}};
  const auto buffer = make_verifying_buffer(mesh.upload_to(engine), other.upload_to(engine));
  const Region near = {.box = Bounds{{0, 0, 0}, {9, 9, 1}}};
  std::vector<float> points(9);
  for (const std::function<void()>& operation : std::vector<std::function<void()>>{
           [&] { buffer->download(points); }, [&] { buffer->transform({Transform()}); },
           [&] { buffer->transform_to({Transform()}, points); },
           [&] { buffer->transform_in_place({Chain().scale(2)}); }, [&] { buffer->measure({Transform()}); },
           [&] { buffer->cull(Transform(), near); }, [&] { buffer->indices_in(Transform(), near); },
           [&] { const Images images(*buffer, {Chain().pinhole(1, 1, 0, 0)}, {2, 1}); }}) {
    EXPECT_TRUE(throws_error(Cause::kMismatch, "verification failed", operation));
  }
  EXPECT_EQ(buffer->refresh().version, 1);
}

}  // namespace
}  // namespace vexform::testing

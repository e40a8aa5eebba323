// The stream-ordered calls of every local engine, against the blocking calls of the reference engine.

#include <numeric>

#include "../assertions.h"
#include "backend_memory.h"
#include "conformance.h"
#include "sample_meshes.h"
#include "vexform/kernels/reference/reference_engine.h"

namespace vexform::testing {
namespace {

// Matrices of every kind, whose entries are exact in float32.
struct MatrixList {
  std::vector<Transform> transforms;
  std::vector<double> float64_entries;
  std::vector<float> float32_entries;

  explicit MatrixList(std::size_t count) {
    std::mt19937 random(count);
    for (std::size_t i = 0; i < count; ++i) {
      Matrix matrix = Transform().matrix();
      for (std::size_t row = 0; row < (i % 3 == 2 ? 4 : 3); ++row) {
        for (double& entry : matrix[row]) entry = std::uniform_real_distribution<float>(-2, 2)(random);
      }
      if (i % 7 == 4) matrix[1] = {0, 0, 0, 1};  // Singular.
      transforms.emplace_back(matrix);
      for (const auto& row : matrix) float64_entries.append_range(row);
    }
    float32_entries.assign_range(float64_entries);
  }

  MatrixArray upload(BackendMemory& memory, Scalar type) {
    const void* data = type == Scalar::kFloat32
                           ? static_cast<const void*>(memory.upload(float32_entries).data())
                           : memory.upload(float64_entries).data();
    return {data, transforms.size(), type};
  }
};

// Without offsets, each range has 250 records.
Range get_range(const std::vector<std::uint64_t>& offsets, std::size_t index) {
  return offsets.empty() ? Range{index * 250, 250}
                         : Range{offsets[index], offsets[index + 1] - offsets[index]};
}

TransformStats transform_on_reference(const Transform& transform, const Layout& layout, const Chunk& chunk,
                                      Arithmetic arithmetic = Arithmetic::kFloat64) {
  return ReferenceEngine()
      .transform(transform, layout, chunk, {.allow_precision_loss = true, .arithmetic = arithmetic})
      .tally;
}

}  // namespace

void StreamOrdered::SetUp() {
  Conformance::SetUp();
  if (IsSkipped()) return;
  local_engine_ = &dynamic_cast<LocalEngine&>(*engine_);
  backend_ = local_engine_->select_backend(0, Memory::kHost);
}

TEST_P(StreamOrdered, TransformMatchesTheBlockingCallWithAndWithoutStats) {
  for (const auto& [name, layout] : layouts()) {
    for (const Transform& transform : transforms_for(layout)) {
      for (const bool with_stats : {false, true}) {
        GeneratedBuffers expected(layout, {301, Values::kOrdinary, with_stats && layout.supports_in_place()});
        GeneratedBuffers actual = expected;
        const TransformStats expected_stats = transform_on_reference(transform, layout, expected.chunk());
        TransformStats stats;
        BackendMemory memory(backend_, kDefaultStream);
        local_engine_->enqueue_transform(transform, layout, memory.upload(layout, actual.chunk()),
                                         {.stats = with_stats ? memory.upload(&stats) : nullptr});
        memory.download_all();
        ASSERT_EQ(actual.difference_from(expected), "") << name;
        ASSERT_EQ(stats, with_stats ? expected_stats : TransformStats()) << name;
      }
    }
  }
}

// The cuda engine passes these to cub::DeviceTransform.
TEST_P(StreamOrdered, LargePackedArraysMatchWithoutStats) {
  for (const std::string_view name : {"xyz32", "xyzw32", "xyz64", "xyzw64", "intensity", "vertex"}) {
    const Layout& layout = layout_named(name);
    std::size_t case_index = 0;
    for (const Transform& transform : transforms_for(layout)) {
      for (const Arithmetic arithmetic : {Arithmetic::kFloat64, Arithmetic::kFloat32}) {
        ++case_index;
        GeneratedBuffers expected(
            layout, {8200, Values::kHostile, case_index % 3 == 0, case_index % 5 == 0 ? 8U : 0U});
        GeneratedBuffers actual = expected;
        ReferenceEngine().enqueue_transform(transform, layout, expected.chunk(), {.arithmetic = arithmetic});
        BackendMemory memory(backend_, kDefaultStream);
        local_engine_->enqueue_transform(transform, layout, memory.upload(layout, actual.chunk()),
                                         {.arithmetic = arithmetic});
        memory.download_all();
        ASSERT_EQ(actual.difference_from(expected), "") << name << ", case " << case_index;
      }
    }
  }
}

TEST_P(StreamOrdered, OverflowGivesInfinityAndIsCountedInTheStats) {
  std::vector<float> points(3000, 1);
  points[901] = -2e38F;
  std::vector<float> expected(3000, 2);
  expected[901] = -std::numeric_limits<float>::infinity();
  TransformStats stats;
  BackendMemory memory(backend_, kDefaultStream);
  local_engine_->enqueue_transform(Chain().scale(2).compose(), packed_xyz(),
                                   memory.upload(packed_xyz(), {1000, points.data(), points.data()}),
                                   {.stats = memory.upload(&stats)});
  memory.download_all();
  EXPECT_EQ(points, expected);
  EXPECT_EQ(stats.overflowed, 1);
}

TEST_P(StreamOrdered, EachMatrixTransformsItsRange) {
  // Empty ranges, ranges of several tiles, and records before and after every range.
  const std::vector<std::vector<std::uint64_t>> offset_lists = {
      {}, {0, 3000}, {3, 3, 4, 40, 40, 40, 2500, 2501, 2757, 2990, 2990}};
  for (const std::string_view name : {"xyz32", "xyzw64", "vertex", "unaligned widening", "separate arrays"}) {
    const Layout& layout = layout_named(name);
    for (std::vector<std::uint64_t> offsets : offset_lists) {
      for (const Scalar type : {Scalar::kFloat32, Scalar::kFloat64}) {
        const Arithmetic arithmetic = type == Scalar::kFloat32 ? Arithmetic::kFloat32 : Arithmetic::kFloat64;
        MatrixList list(offsets.empty() ? 12 : offsets.size() - 1);
        GeneratedBuffers expected(layout, {3000});
        GeneratedBuffers actual = expected;
        std::vector<TransformStats> expected_stats;
        for (std::size_t i = 0; i < list.transforms.size(); ++i) {
          const Range range = get_range(offsets, i);
          expected_stats.push_back(
              transform_on_reference(list.transforms[i], layout,
                                     expected.chunk().slice(layout, range.first, range.count), arithmetic));
        }
        std::vector<TransformStats> stats(expected_stats.size());
        BackendMemory memory(backend_, kDefaultStream);
        MatrixArray matrices = list.upload(memory, type);
        if (!offsets.empty()) matrices.offsets = memory.upload(offsets).data();
        local_engine_->enqueue_transform(matrices, layout, memory.upload(layout, actual.chunk()),
                                         {.arithmetic = arithmetic, .stats = memory.upload(stats).data()});
        memory.download_all();
        ASSERT_EQ(actual.difference_from(expected), "") << name << ", " << offsets.size() << " offsets";
        ASSERT_EQ(stats, expected_stats) << name << ", " << offsets.size() << " offsets";
      }
    }
  }
}

TEST_P(StreamOrdered, InvalidOffsetsAccessNothingOutsideTheChunk) {
  for (std::vector<std::uint64_t> offsets : {std::vector<std::uint64_t>{0, 500, UINT64_MAX, 7},
                                             {UINT64_MAX, 900, 20, 0},
                                             {5, 1 << 30, 1ULL << 40, 1ULL << 63}}) {
    // Every matrix is the identity, so any write outside the records changes a guard byte.
    std::vector<double> entries;
    for (int i = 0; i < 12; ++i) entries.append_range(Transform().matrix()[i % 4]);
    GeneratedBuffers expected(packed_xyz(), {1000, Values::kOrdinary, true});
    GeneratedBuffers actual = expected;
    BackendMemory memory(backend_, kDefaultStream);
    local_engine_->enqueue_transform(
        MatrixArray{
            .data = memory.upload(entries).data(), .count = 3, .offsets = memory.upload(offsets).data()},
        packed_xyz(), memory.upload(packed_xyz(), actual.chunk()));
    memory.download_all();
    EXPECT_EQ(actual.difference_from(expected), "");
  }
}

TEST_P(StreamOrdered, EachInstanceGetsItsOwnOutputRecords) {
  for (const std::uint64_t vertex_count : {0, 1, 37, 2100}) {
    Mesh mesh = random_mesh(vertex_count, 0, 1);
    MatrixList list(9);
    std::vector<float> expected(9 * mesh.points.size());
    for (std::size_t i = 0; i < 9; ++i) {
      transform_on_reference(list.transforms[i], packed_xyz(),
                             {vertex_count, mesh.points.data(), expected.data() + (i * mesh.points.size())});
    }
    std::vector<float> actual(expected.size());
    BackendMemory memory(backend_, kDefaultStream);
    MatrixArray matrices = list.upload(memory, Scalar::kFloat32);
    matrices.mapping = MatrixArray::Mapping::kInstances;
    local_engine_->enqueue_transform(
        matrices, packed_xyz(),
        memory.upload(packed_xyz(), {vertex_count, mesh.points.data(), actual.data()}, 9));
    memory.download_all();
    EXPECT_EQ(actual, expected) << vertex_count;
  }
}

TEST_P(StreamOrdered, MeasureMatchesTheBlockingCall) {
  for (const std::string_view name : {"xyz32", "xyzw64", "facet"}) {
    const Layout& layout = layout_named(name);
    for (const Transform& transform : transforms_for(layout)) {
      GeneratedBuffers buffers(layout, {2500, Values::kHostile});
      const Measurement expected = ReferenceEngine().measure(transform, layout, buffers.chunk());
      Measurement actual;
      BackendMemory memory(backend_, kDefaultStream);
      local_engine_->enqueue_measure(transform, layout, memory.upload(layout, buffers.chunk()),
                                     memory.upload<BoundsAndCounts>(&actual), memory.upload(&actual.sums));
      memory.download_all();
      ASSERT_EQ(actual, expected) << name;
    }
  }
}

TEST_P(StreamOrdered, CullWritesTheSelectedIndicesOrRecordsAndTheirCount) {
  for (const std::uint64_t vertex_count : {0, 5003}) {
    Mesh mesh = random_mesh(vertex_count, 0, 2);
    std::vector<std::uint64_t> expected_indices;
    std::vector<float> expected_points;
    for (std::uint64_t i = 0; i < vertex_count; ++i) {
      if (mesh.points[(3 * i) + 1] < 0.25F) continue;
      expected_indices.push_back(i);
      expected_points.append_range(std::span(mesh.points).subspan(3 * i, 3));
    }
    std::vector<std::uint64_t> indices(vertex_count);
    std::vector<float> points(3 * vertex_count);
    std::vector<std::uint64_t> counts = {99, 99};
    BackendMemory memory(backend_, kDefaultStream);
    const Chunk chunk = memory.upload(packed_xyz(), mesh.chunk());
    std::uint64_t* count_output = memory.upload(counts).data();
    const Transform transform = Chain().scale(4).compose();
    const Region region = {.box = Bounds{{-9, 1, -9}, {9, 9, 9}}};
    local_engine_->enqueue_cull(transform, region, packed_xyz(), chunk, CullOutput::kIndices,
                                memory.upload(indices).data(), count_output);
    local_engine_->enqueue_cull(transform, region, packed_xyz(), chunk, CullOutput::kRecords,
                                memory.upload(points).data(), count_output + 1);
    memory.download_all();
    ASSERT_EQ(counts, std::vector(2, expected_indices.size()));
    indices.resize(counts[0]);
    points.resize(3 * counts[1]);
    EXPECT_EQ(indices, expected_indices);
    EXPECT_EQ(points, expected_points);
  }
}

TEST_P(StreamOrdered, DrawMatchesTheBlockingCallAndSkipsInvalidTriangles) {
  const Transform camera = Chain().translate({0, 0, 3}).pinhole(40, 40, 24, 16).compose();
  for (const std::size_t triangle_count : {0, 30}) {
    Mesh mesh = random_mesh(2000, triangle_count, 3);
    ReferenceEngine reference;
    const Images expected(*mesh.upload_to(reference), {camera}, {48, 32});
    if (triangle_count > 0) mesh.triangles.push_back({0, 1, 2000});
    Images actual = expected;
    std::ranges::fill(actual.depth, -1);
    std::ranges::fill(actual.index, -2);
    BackendMemory memory(backend_, kDefaultStream);
    local_engine_->enqueue_draw(
        camera, packed_xyz(), memory.upload(packed_xyz(), mesh.chunk()), memory.upload(mesh.triangles),
        {.size = {48, 32}, .depth = memory.upload(actual.depth), .index = memory.upload(actual.index)});
    memory.download_all();
    EXPECT_EQ(actual, expected) << triangle_count;
  }
}

TEST_P(StreamOrdered, InvalidArgumentsAreRejectedWithTheirNames) {
  Mesh mesh = random_mesh(10, 0, 1);
  MatrixList list(3);
  BackendMemory memory(backend_, kDefaultStream);
  const Chunk chunk = memory.upload(packed_xyz(), {10, mesh.points.data(), mesh.points.data()});
  const MatrixArray matrices = list.upload(memory, Scalar::kFloat64);
  const auto rejects_matrices = [&](std::string_view message, const MatrixArray& invalid) {
    return throws_error(Cause::kBadArgument, message,
                        [&] { local_engine_->enqueue_transform(invalid, packed_xyz(), chunk); });
  };
  EXPECT_TRUE(rejects_matrices("matrices.count 3 must divide the record count 10", matrices));
  EXPECT_TRUE(rejects_matrices("matrices.count must be from 1", {matrices.data, 0}));
  EXPECT_TRUE(rejects_matrices("matrices.data is null", {nullptr, 1}));
  EXPECT_TRUE(rejects_matrices("matrices.data must be aligned to 8",
                               {static_cast<const float*>(matrices.data) + 1, 1}));
  EXPECT_TRUE(rejects_matrices("got int32", {matrices.data, 1, Scalar::kInt32}));
  EXPECT_TRUE(
      rejects_matrices("overlap", {matrices.data, 3, Scalar::kFloat64, MatrixArray::Mapping::kInstances}));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "totals is null",
                           [&] { local_engine_->enqueue_measure({}, packed_xyz(), chunk, nullptr); }));
  std::uint64_t count = 0;
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "output overlaps the input", [&] {
    local_engine_->enqueue_cull({}, {}, packed_xyz(), chunk, CullOutput::kRecords, chunk.outputs[0],
                                memory.upload(&count));
  }));
}

}  // namespace vexform::testing

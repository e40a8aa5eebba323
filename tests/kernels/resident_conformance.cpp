// What every engine must do with resident buffers. Transforms and measurements are held to the reference's
// plain calls on single chunks; culling and drawing to the reference's own, which cull_raster_test.cpp
// judges.

#include <random>
#include <thread>

#include "../assertions.h"
#include "conformance.h"
#include "sample_meshes.h"
#include "vexform/core/record_packer.h"
#include "vexform/kernels/reference/reference_engine.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform::testing {
namespace {

using Bytes = std::vector<std::byte>;

constexpr BatchOptions kLenientBatch = {.allow_precision_loss = true};

Chain chain(std::string_view text) { return Chain::parse(text); }

// Every layout that can be resident, as the records that it is stored in.
struct Sample {
  std::string name;
  Layout layout;
  Bytes records;

  [[nodiscard]] std::uint64_t count() const { return records.size() / layout.input_bytes(); }
  [[nodiscard]] Chunk chunk() const { return {count(), records.data()}; }
};

std::vector<Sample> samples(std::uint64_t count, Values values = Values::kOrdinary) {
  std::vector<Sample> all;
  for (const auto& [name, layout] : layouts()) {
    if (layout.position() == nullptr || !layout.maps().empty()) continue;
    const RecordPacker packer(layout);
    GeneratedBuffers buffers(layout, {name == "wide" ? 75 : count, values});
    Bytes records(buffers.chunk().count * packer.records().input_bytes());
    packer.gather(buffers.chunk(), records.data());
    all.push_back({name, packer.records(), std::move(records)});
  }
  return all;
}

bool has_one_position(const Sample& sample) {
  return std::ranges::count_if(sample.layout.attributes(), is_position, &Attribute::role) == 1;
}

void expect_same(const Layout& layout, Bytes& expected, std::span<std::byte> actual) {
  ASSERT_EQ(expected.size(), actual.size());
  const std::uint64_t count = expected.size() / layout.output_bytes();
  EXPECT_NO_THROW(
      compare_outputs(layout, {count, nullptr, expected.data()}, {count, nullptr, actual.data()}, 0));
}

std::vector<float> points_of(Resident& buffer) {
  std::vector<float> points(buffer.refresh().vertices * 3);
  buffer.download(points);
  return points;
}

TEST_P(Conformance, ResidentBuffersComeBackWholeOrInRanges) {
  Mesh mesh = random_mesh(300'001, 100'003, 1);
  const auto buffer = mesh.upload_to(*engine_);
  EXPECT_EQ(buffer->info().vertices, 300'001);
  EXPECT_EQ(buffer->info().bytes(), (300'001 + 100'003) * 12);
  EXPECT_EQ(points_of(*buffer), mesh.points);
  EXPECT_EQ(Downloaded(*buffer).triangles, mesh.triangles);

  std::vector<float> some(3 * 5);
  std::vector<Triangle> corners(2);
  buffer->download({some, corners}, 299'996, 7);
  EXPECT_TRUE(std::ranges::equal(some, std::span(mesh.points).last(15)));
  EXPECT_TRUE(std::ranges::equal(corners, std::span(mesh.triangles).subspan(7, 2)));
  for (const std::uint64_t first : {std::uint64_t{299'997}, ~std::uint64_t{0} - 2})
    EXPECT_TRUE(throws_error(Cause::kBadArgument, "300001 vertices", [&] { buffer->download(some, first); }));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "100003 triangles",
                           [&] { buffer->download({some, corners}, 0, 100'002); }));

  mesh.triangles[99'999][1] = 300'001;
  EXPECT_TRUE(throws_error(Cause::kBadData, "triangle 99999 has the index 300001",
                           [&] { mesh.upload_to(*engine_); }));
  EXPECT_TRUE(throws_error(Cause::kBadData, "triangle 99999",
                           [&] { engine_->borrow(packed_xyz(), mesh.chunk(), mesh.triangles); }));
}

TEST_P(Conformance, SeparateArraysAreInterleaved) {
  const std::vector<float> points = {1, 2, 3, 4, 5, 6};
  const std::vector<float> normals = {1, 0, 0, 0, 1, 0};
  const Layout layout = Layout::arrays({{Role::kXyz}, {Role::kNormal}});
  std::vector<float> moved(12);
  engine_->borrow(layout, {2, {points.data(), normals.data()}, {}})
      ->transform_to({chain("rotate z 90")}, moved);
  EXPECT_EQ(moved, (std::vector<float>{-2, 1, 3, 0, 1, 0, -5, 4, 6, -1, 0, 0}));
}

TEST_P(Conformance, ABufferLastsAsLongAsItsObjectUnlessItIsDetached) {
  const Mesh mesh = random_mesh(10, 0, 1);
  auto first = mesh.upload_to(*engine_);
  const std::string kept = mesh.upload_to(*engine_)->detach();
  const std::string handle = first->info().handle;
  EXPECT_EQ(handle.size(), 32);
  ASSERT_EQ(engine_->residents().size(), 2);
  EXPECT_EQ(engine_->residents()[1].handle, kept);

  const auto second = engine_->adopt(handle);
  first.reset();
  EXPECT_TRUE(throws_error(Cause::kNotFound, "released", [&] { points_of(*second); }));
  EXPECT_TRUE(throws_error(Cause::kNotFound, "released", [&] { second->measure({Transform()}); }));
  EXPECT_TRUE(throws_error(Cause::kNotFound, "no resident buffer", [&] { engine_->adopt("a guess"); }));
  EXPECT_EQ(points_of(*engine_->adopt(kept)), mesh.points);
  EXPECT_TRUE(engine_->residents().empty());
}

TEST_P(Conformance, AnEmptyBufferWorksEverywhere) {
  const auto buffer = Mesh().upload_to(*engine_);
  EXPECT_EQ(buffer->transform({Transform(), Transform()}).buffer->info().vertices, 0);
  EXPECT_EQ(buffer->measure({Transform()})[0].points, 0);
  EXPECT_EQ(buffer->cull(Transform(), {})->info().vertices, 0);
  EXPECT_EQ(Images(*buffer, {chain("pinhole 1 1 0 0")}, {2, 1}).index, (std::vector{-1, -1}));
}

TEST_P(Conformance, InstancesOfEveryLayout) {
  for (const Sample& sample : samples(203, Values::kOrdinary)) {
    SCOPED_TRACE(sample.name);
    const std::vector<Transform> transforms = transforms_for(sample.layout);
    const std::size_t bytes = sample.count() * sample.layout.output_bytes();
    Bytes expected(transforms.size() * bytes);
    TransformStats tally;
    for (std::size_t i = 0; i < transforms.size(); ++i) {
      const Chunk chunk(sample.count(), sample.records.data(), &expected[i * bytes]);
      tally.merge(ReferenceEngine().transform(transforms[i], sample.layout, chunk, {false, true}).tally);
    }
    const auto buffer = engine_->upload(sample.layout, sample.chunk());
    const Batch batch(transforms.begin(), transforms.end());
    Bytes streamed(expected.size());
    EXPECT_EQ(buffer->transform_to(batch, streamed, kLenientBatch).tally, tally);
    expect_same(sample.layout, expected, streamed);
    const auto [made, report] = buffer->transform(batch, kLenientBatch);
    EXPECT_EQ(report.tally, tally);
    const Downloaded kept(*made);
    expect_same(sample.layout, expected, {kept.records.data(), kept.records.size});
  }
}

// Uneven, some empty, in no order, and covering everything.
Batch random_ranges(std::uint64_t count, const std::vector<Transform>& transforms, std::mt19937& random) {
  Batch batch;
  for (std::uint64_t first = 0; first < count; first = batch.back().range.value_or(Range{}).end()) {
    const std::uint64_t longest = std::array<std::uint64_t, 4>{1, 9, 70, count / 2}[random() % 4];
    batch.emplace_back(transforms[random() % transforms.size()],
                       Range{first, std::min(random() % longest, count - first)});
  }
  std::ranges::shuffle(batch, random);
  return batch;
}

void expect_ranges_agree(Engine& engine, const Sample& sample, const Batch& batch) {
  SCOPED_TRACE(sample.name);
  const Layout& layout = sample.layout;
  Bytes expected(sample.count() * layout.output_bytes());
  const auto buffer = engine.borrow(layout, sample.chunk());
  const std::vector<PartMeasurement> measured = buffer->measure(batch);
  TransformStats tally;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto& transform = std::get<Transform>(batch[i].motion);
    const Range range = batch[i].range.value_or(Range{});
    const Chunk chunk =
        Chunk(sample.count(), sample.records.data(), expected.data()).slice(layout, range.first, range.count);
    static ReferenceEngine reference;
    tally.merge(reference.transform(transform, layout, chunk, {false, true}).tally);
    ASSERT_EQ(measured[i], reference.measure(transform, layout, chunk)) << "part " << i;
  }
  Bytes actual(expected.size());
  EXPECT_EQ(buffer->transform_to(batch, actual, kLenientBatch).tally, tally);
  expect_same(layout, expected, actual);
}

TEST_P(Conformance, UnevenRangesOfEveryLayout) {
  std::mt19937 random(1);
  for (const Sample& sample : samples(1003))
    expect_ranges_agree(*engine_, sample,
                        random_ranges(sample.count(), transforms_for(sample.layout), random));
  const Sample hostile = samples(1003, Values::kHostile)[0];
  expect_ranges_agree(*engine_, hostile, random_ranges(1003, transforms_for(hostile.layout), random));
}

TEST_P(Conformance, RangesBeyondTheLastEdge) {
  std::mt19937 random(2);
  const Mesh mesh = random_mesh(GetParam().edges.empty() ? 5000 : GetParam().edges.back() + 1001, 0, 2);
  const auto bytes = std::as_bytes(std::span(mesh.points));
  const Sample sample = {"packed", packed_xyz(), {bytes.begin(), bytes.end()}};
  expect_ranges_agree(*engine_, sample, random_ranges(sample.count(), transforms_for(sample.layout), random));
}

TEST_P(Conformance, VerticesInNoRangeStayAsTheyAre) {
  // A normal that is not of unit length, and a -0, would both change under the identity.
  const std::vector<float> records = {-0.0F, 1, 1, 0, 0, 2, 2, 2, 2, 0, 0, 2, 3, 3, 3, 0, 0, 2};
  const Layout layout = Layout::records(24, {Attribute::at(0, Role::kXyz, Scalar::kFloat32),
                                             Attribute::at(12, Role::kNormal, Scalar::kFloat32)});
  const auto buffer = engine_->upload(layout, {3, records.data()});
  const Batch batch = {{chain("scale 2"), Range{1, 1}}, {chain("fit cube 1"), Range{1, 0}}};
  std::vector<float> moved(18);
  EXPECT_EQ(buffer->transform_to(batch, moved).tally.records, 1);
  EXPECT_EQ(moved, (std::vector<float>{0, 1, 1, 0, 0, 2, 4, 4, 4, 0, 0, 1, 3, 3, 3, 0, 0, 2}));
  EXPECT_TRUE(std::signbit(moved[0]));

  std::vector<double> widened(9);
  Mesh{{1, 1, 1, 2, 2, 2, 3, 3, 3}}.upload_to(*engine_)->transform_to(batch, widened,
                                                                      {.position_type = Scalar::kFloat64});
  EXPECT_EQ(widened, (std::vector<double>{1, 1, 1, 4, 4, 4, 3, 3, 3}));
}

TEST_P(Conformance, TrianglesAreRenumberedAndMirroredOnesRewound) {
  Mesh mesh = random_mesh(6, 0, 1);
  mesh.triangles = {{0, 1, 2}, {3, 4, 5}, {2, 3, 4}};
  const auto buffer = mesh.upload_to(*engine_);
  const auto triangles = [&](const Batch& batch) {
    return Downloaded(*buffer->transform(batch).buffer).triangles;
  };
  EXPECT_EQ(triangles({chain("scale 2")}), mesh.triangles);
  const std::vector<Triangle> scene = {{0, 1, 2},  {3, 4, 5},    {2, 3, 4},    {6, 8, 7},   {9, 11, 10},
                                       {8, 10, 9}, {12, 13, 14}, {15, 16, 17}, {14, 15, 16}};
  const Batch instances = {Transform(), chain("mirror x"), chain("scale -1 -1 1")};
  EXPECT_EQ(triangles(instances), scene);
  EXPECT_EQ(triangles({{chain("mirror y"), Range{3, 3}}}),
            (std::vector<Triangle>{{0, 1, 2}, {3, 5, 4}, {2, 3, 4}}));

  std::vector<float> points(54);
  std::vector<Triangle> streamed(9);
  buffer->transform_to(instances, {points, streamed});
  EXPECT_EQ(streamed, scene);

  // The result of a borrowed buffer must not lean on the caller's triangles.
  const auto made =
      engine_->borrow(packed_xyz(), mesh.chunk(), mesh.triangles)->transform({Transform()}).buffer;
  const std::vector<Triangle> original = mesh.triangles;
  mesh.triangles[0] = {};
  EXPECT_EQ(Downloaded(*made).triangles, original);
}

TEST_P(Conformance, MeasuringStepsResolveOnEachPartsOwnVertices) {
  const Mesh mesh = random_mesh(900, 0, 3);
  Batch batch;
  const std::array texts = {"fit cube 2 | ground z", "rotate z 30 about centroid | fit sphere 1", "scale 3",
                            "center"};
  for (std::size_t i = 0; i < 12; ++i)
    batch.emplace_back(chain(texts[i % 4]), i < 6 ? std::optional(Range{i * 100, 150}) : std::nullopt);
  const std::vector<PartMeasurement> measured = mesh.upload_to(*engine_)->measure(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Range range = batch[i].range.value_or(Range{0, 900});
    const Chunk chunk = mesh.chunk().slice(packed_xyz(), range.first, range.count);
    const Transform expected = ReferenceEngine().resolve(chain(texts[i % 4]), packed_xyz(), chunk);
    EXPECT_EQ(measured[i].transform.matrix(), expected.matrix()) << i;
    EXPECT_EQ(measured[i], ReferenceEngine().measure(expected, packed_xyz(), chunk)) << i;
  }
}

TEST_P(Conformance, BadBatchesAreRefusedByName) {
  const auto buffer = random_mesh(10, 0, 1).upload_to(*engine_);
  const auto refused = [&](Cause cause, std::string_view words, const Batch& batch) {
    return throws_error(cause, words, [&] { buffer->transform(batch); });
  };
  const Transform none;
  EXPECT_TRUE(refused(Cause::kBadArgument, "1 to 100000 parts", {}));
  EXPECT_TRUE(refused(Cause::kBadArgument, "parts[1] and parts[0] overlap",
                      {{none, Range{4, 2}}, {none, Range{0, 5}}}));
  EXPECT_TRUE(
      refused(Cause::kBadArgument, "parts[1]: the range", {{none, Range{0, 1}}, {none, Range{2, ~0ULL}}}));
  EXPECT_TRUE(refused(Cause::kBadArgument, "does not lie within", {{none, Range{11, 0}}}));
  EXPECT_TRUE(refused(Cause::kBadArgument, "every part has a range", {{none, Range{0, 1}}, none}));
  EXPECT_TRUE(refused(Cause::kBadChain, "parts[1]", {none, Chain().rotate(Vec3{}, degrees(1))}));
  EXPECT_TRUE(refused(Cause::kBadData, "parts[0]: step 1 (fit)",
                      {{chain("fit cube 1"), Range{0, 1}}, {none, Range{1, 1}}}));
  EXPECT_TRUE(
      refused(Cause::kPrecisionLost, "parts[1]: precision", {none, chain("translate 500000 4500000 0")}));
  std::vector<float> small(27);
  EXPECT_TRUE(
      throws_error(Cause::kBadArgument, "room for 108", [&] { buffer->transform_to({none}, small); }));
  EXPECT_EQ(engine_->residents().size(), 1);
}

TEST_P(Conformance, AChangeInPlaceIsWholeOrAbsentAndHappensOnce) {
  const Mesh mesh{{1, 2, 3, 1e30F, 0, 0}};
  const auto buffer = mesh.upload_to(*engine_);
  const auto stale = engine_->adopt(buffer->info().handle);
  EXPECT_TRUE(
      throws_error(Cause::kOverflow, "overflow", [&] { buffer->transform_in_place({chain("scale 1e20")}); }));
  EXPECT_EQ(points_of(*buffer), mesh.points);
  EXPECT_EQ(buffer->info().version, 1);

  buffer->transform_in_place({chain("scale 2")});
  EXPECT_EQ(buffer->info().version, 2);
  EXPECT_TRUE(throws_error(Cause::kConflict, "version 2, not 1",
                           [&] { stale->transform_in_place({chain("scale 2")}); }));
  EXPECT_EQ(points_of(*buffer), (std::vector<float>{2, 4, 6, 2e30F, 0, 0}));

  buffer->transform_in_place({chain("translate 1e-9 0 0")}, {.position_type = Scalar::kFloat64});
  std::vector<double> first(3);
  buffer->download(first);
  EXPECT_EQ(first, (std::vector{2 + 1e-9, 4.0, 6.0}));
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "borrowed", [&] {
    engine_->borrow(packed_xyz(), mesh.chunk())->transform_in_place({Transform()});
  }));
}

TEST_P(Conformance, ReadersSeeOneVersionWhileABufferIsChangedAndReleased) {
  if (GetParam().name == "verifying") GTEST_SKIP() << "its twin does not follow the changes of others";
  auto buffer = Mesh{std::vector<float>(3 * 3000)}.upload_to(*engine_);
  const auto reader = engine_->adopt(buffer->info().handle);
  const std::jthread writer([&] {
    for (int i = 0; i < 10; ++i) buffer->transform_in_place({chain("translate 1 1 1")});
    buffer.reset();
  });
  EXPECT_TRUE(throws_error(Cause::kNotFound, "released", [&] {
    for (std::vector<float> points(3 * 3000);; std::this_thread::yield()) {
      reader->download(points);
      ASSERT_EQ(std::ranges::count(points, points[0]), points.size());
    }
  }));
}

TEST_P(Conformance, CullingEveryLayout) {
  const std::vector<std::pair<Chain, Region>> cases = {
      {chain("fit cube 2 | rotate z 20"), {.box = Bounds{{-0.5, -kInfinity, -0.7}, {0.8, 0.3, kInfinity}}}},
      {chain("fit cube 2 | look-at 0.3 0.1 0.9 0 0 0 0 1 0 | perspective 70 1.5 0.2 1.5"), {.in_view = true}},
      {chain("fit cube 2 | translate 0 0 0.5 | pinhole 40 40 31 23"), {.image = ImageSize{64, 48}}}};
  for (const Sample& sample : samples(1003)) {
    if (!has_one_position(sample)) continue;
    SCOPED_TRACE(sample.name);
    const auto buffer = engine_->upload(sample.layout, sample.chunk());
    for (const auto& [motion, region] : cases) {
      const auto inside = ReferenceEngine().borrow(sample.layout, sample.chunk())->indices_in(motion, region);
      ASSERT_TRUE(!inside.empty() && inside.size() < sample.count());
      EXPECT_EQ(buffer->indices_in(motion, region), inside);
      Bytes expected;
      for (const std::uint64_t i : inside)
        std::copy_n(&sample.records[i * sample.layout.input_bytes()], sample.layout.input_bytes(),
                    std::back_inserter(expected));
      const Downloaded kept(*buffer->cull(motion, region));
      EXPECT_TRUE(std::ranges::equal(expected, std::span(kept.records.data(), kept.records.size)));
    }
  }
}

TEST_P(Conformance, CullingManyPointsKeepsTheirOrder) {
  const Mesh mesh = random_mesh(200'003, 0, 4);
  std::vector<std::uint64_t> expected;
  for (std::uint64_t i = 0; i < 200'003; ++i) {
    if (mesh.points[3 * i] >= -0.5) expected.push_back(i);
  }
  const auto buffer = mesh.upload_to(*engine_);
  EXPECT_EQ(buffer->indices_in(Transform(), {.box = Bounds{{-0.5, -9, -9}, {9, 9, 9}}}), expected);
  EXPECT_EQ(buffer->cull(Transform(), {.box = Bounds{{5, 5, 5}, {9, 9, 9}}})->info().vertices, 0);
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "point clouds",
                           [&] { random_mesh(3, 1, 1).upload_to(*engine_)->cull(Transform(), {}); }));
}

std::vector<TransformOrChain> cameras() {
  return {
      chain(
          "fit cube 2 | look-at 0.3 0.1 0.9 0 0 0 0 1 0 | perspective 70 1.5 0.2 1.5 | viewport 3 -2 30 30"),
      chain("fit cube 2 | rotate x 20 | ortho -1 1 -1 1 -0.7 0.9"),
      chain("fit cube 2 | translate 0 0 0.5 | pinhole 20 20 15 11")};
}

TEST_P(Conformance, DrawingThePointsOfEveryLayout) {
  for (const Sample& sample : samples(1003)) {
    if (!has_one_position(sample)) continue;
    const Images expected(*ReferenceEngine().borrow(sample.layout, sample.chunk()), cameras(), {37, 23});
    ASSERT_GT(std::ranges::max(expected.index), 0) << sample.name;
    EXPECT_EQ(Images(*engine_->upload(sample.layout, sample.chunk()), cameras(), {37, 23}), expected)
        << sample.name;
  }
}

TEST_P(Conformance, DrawingManyPointsAndTrianglesOfEverySize) {
  Mesh mesh = random_mesh(40'003, 40, 5);
  for (std::uint32_t i = 0; i < 5000; ++i) {
    const std::uint32_t corner = 100 + (3 * i);
    for (std::size_t k = 3; k < 9; ++k)
      mesh.points[(3 * corner) + k] =
          mesh.points[(3 * corner) + (k % 3)] + (mesh.points[(3 * corner) + k] / 30);
    mesh.triangles.push_back({corner, corner + 1, corner + 2});
  }
  mesh.points[301] = std::numeric_limits<float>::quiet_NaN();
  mesh.points[311] = std::numeric_limits<float>::infinity();
  ReferenceEngine reference;
  for (const Primitive primitive : {Primitive::kAuto, Primitive::kPoints}) {
    EXPECT_EQ(Images(*mesh.upload_to(*engine_), cameras(), {200, 150}, primitive),
              Images(*mesh.upload_to(reference), cameras(), {200, 150}, primitive));
  }
}

TEST_P(Conformance, DrawingOnOnePixelKeepsTheNearestAndThenTheFirst) {
  Mesh mesh{std::vector<float>(3 * 5000)};
  for (std::size_t i = 0; i < 5000; ++i)
    mesh.points[(3 * i) + 2] = static_cast<float>(2 + ((4999 - i) % 1000));
  const Images images(*mesh.upload_to(*engine_), {chain("pinhole 1 1 1 0")}, {2, 1});
  EXPECT_EQ(images.index, (std::vector{-1, 999}));
  EXPECT_EQ(images.depth, (std::vector{0.0F, 2.0F}));
}

TEST_P(Conformance, BadImagesAreRefused) {
  const auto buffer = random_mesh(3, 0, 1).upload_to(*engine_);
  const Chain camera = chain("pinhole 1 1 0 0");
  for (const ImageSize size : {ImageSize{0, 5}, {40'000, 1}, {30'000, 30'000}})
    EXPECT_TRUE(
        throws_error(Cause::kBadArgument, "outside the limits", [&] { buffer->draw({camera}, {size}); }));
  std::vector<float> depth(4);
  EXPECT_TRUE(throws_error(Cause::kBadArgument, "room for 4",
                           [&] { buffer->draw({camera, camera}, {{2, 2}, depth}); }));
  EXPECT_TRUE(throws_error(Cause::kBadChain, "cameras[1]: a depth image needs a camera step",
                           [&] { buffer->draw({camera, chain("scale 2")}, {{2, 1}, depth}); }));
}

}  // namespace
}  // namespace vexform::testing

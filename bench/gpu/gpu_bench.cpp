// The cuda engine beside the GPU's own copies, and a sweep of its tuning.
// VEXFORM_GPU_POINTS sets the size, which by default is far beyond any L2 cache.

#include <fmt/core.h>

#include "vexform/kernels/cpu/cpu_engine.h"
#include "workspace.h"

namespace vexform::bench {
namespace {

using enum Role;
using enum Scalar;

// Registers the call that `prepare()` returns, followed by a wait for its stream.
template <class Prepare>
void add_enqueued(const Workspace& workspace, std::string_view work, std::string_view who,
                  std::size_t item_count, const Prepare& prepare) {
  add(work, who, item_count, [&workspace, prepare] {
    return [&workspace, enqueue = prepare()] {
      enqueue();
      workspace.synchronize();
    };
  });
}

void add_device_copy(const Workspace& workspace, std::string_view work, std::size_t item_count,
                     std::size_t size) {
  add_enqueued(workspace, work, "device copy", item_count, [&workspace, size] {
    return [&workspace, size] {
      workspace.copy(workspace.device_output.data(), workspace.device_input.data(), size);
    };
  });
}

// Adds a batch of `matrix_count` equal ranges of `count` records. Its matrices are in device memory.
void add_matrix_array(const Workspace& workspace, std::string_view work, std::string_view who,
                      const Layout& layout, std::size_t matrix_count, std::size_t count) {
  add_enqueued(workspace, work, who, count, [=, &workspace] {
    std::vector<Matrix> matrices(matrix_count);
    for (std::size_t i = 0; i < matrix_count; ++i) matrices[i] = pose(i).matrix();
    return [=, &workspace, chunk = workspace.fill_device_chunk(layout, count),
            data = workspace.upload<Matrix>(matrices)] {
      workspace.engine->enqueue_transform(MatrixArray{data.get(), matrix_count}, layout, chunk);
    };
  });
}

void add_transforms(const Workspace& workspace, std::string_view work, const Layout& layout, bool sweep) {
  const std::size_t count = workspace.point_count;
  auto* stats = reinterpret_cast<TransformStats*>(workspace.device_result.data());
  const auto add_variant = [&](std::string_view who, const EnqueueOptions& options,
                               const CudaTuning& tuning = {}) {
    add_enqueued(workspace, work, who, count, [=, &workspace] {
      return [=, chunk = workspace.fill_device_chunk(layout, count), engine = make_cuda_engine(tuning, 0)] {
        engine->enqueue_transform(affine(), layout, chunk, options);
      };
    });
  };
  add(work, "vexform", count, [=, &workspace] {
    return [=, &workspace, chunk = workspace.fill_device_chunk(layout, count)] {
      workspace.engine->transform(affine(), layout, chunk);
    };
  });
  add_device_copy(workspace, work, count, count * layout.input_bytes());
  // Without statistics, one matrix goes to CUB if the layout is packed, and a MatrixArray to the tile kernel.
  add_variant("enqueued", {});
  add_matrix_array(workspace, work, "enqueued, tile kernel", layout, 1, count);
  add_variant("enqueued, statistics", {.stats = stats});
  if (select_arithmetic(Arithmetic::kFloat32, layout) == Arithmetic::kFloat32) {
    add_variant("enqueued, float32", {.arithmetic = Arithmetic::kFloat32});
    add_variant("enqueued, float32, statistics", {.arithmetic = Arithmetic::kFloat32, .stats = stats});
  }
  if (!sweep) return;
  for (const std::size_t tile_kib : {12, 24, 42}) {
    for (const unsigned tiles_per_block : {1, 4, 16, 64}) {
      add_variant(fmt::format("sweep: {} tiles of {} KiB", tiles_per_block, tile_kib), {.stats = stats},
                  {tile_kib << 10, tiles_per_block});
    }
  }
}

void add_batches(const Workspace& workspace) {
  const std::size_t mesh_count = std::min<std::size_t>(10'000, workspace.point_count / 100);
  const std::size_t vertex_count = workspace.point_count / mesh_count * mesh_count;
  add_matrix_array(workspace, "10000 meshes", "vexform", xyz(), mesh_count, vertex_count);
  add_device_copy(workspace, "10000 meshes", vertex_count, vertex_count * 12);
  add("10000 meshes", "resident buffer", vertex_count, [=, &workspace] {
    return [batch = meshes(mesh_count, vertex_count),
            buffer = workspace.engine->borrow(xyz(), workspace.fill_device_chunk(xyz(), vertex_count))] {
      buffer->transform(batch);
    };
  });
  const std::size_t cloud_count = 1024 * std::min<std::size_t>(16'384, workspace.point_count / 1024);
  add_matrix_array(workspace, "1024 clouds", "vexform", xyz(), 1024, cloud_count);
  add_device_copy(workspace, "1024 clouds", cloud_count, cloud_count * 12);
}

// A copy reads and writes each byte, so each of these is compared with a copy of half of the bytes that it
// moves.
void add_reductions(const Workspace& workspace) {
  const std::size_t count = workspace.point_count;
  for (const Centroid centroid : {Centroid::kCompute, Centroid::kSkip}) {
    add("measure", centroid == Centroid::kCompute ? "vexform" : "without centroid", count, [=, &workspace] {
      return [=, &workspace, chunk = workspace.fill_device_chunk(xyz(), count)] {
        benchmark::DoNotOptimize(workspace.engine->measure(affine(), xyz(), chunk, centroid));
      };
    });
  }
  add_device_copy(workspace, "measure", count, count * 6);
  for (const auto& [work, minimum, copied_size] :
       {std::tuple("crop to an eighth", 0.0, count * 27 / 4), {"crop to a half", -1.0, count * 9}}) {
    add_enqueued(workspace, work, "vexform", count, [=, &workspace] {
      return [=, &workspace, chunk = workspace.fill_device_chunk(xyz(), count)] {
        workspace.engine->enqueue_cull({}, {.box = Bounds{{0, minimum, minimum}, {1, 1, 1}}}, xyz(), chunk,
                                       CullOutput::kRecords, chunk.outputs[0],
                                       reinterpret_cast<std::uint64_t*>(workspace.device_result.data()));
      };
    });
    add_device_copy(workspace, work, count, copied_size);
  }
}

void add_depth_images(const Workspace& workspace) {
  const std::size_t count = workspace.point_count;
  const ImageSize size = count >= kFullHd.pixels() ? kFullHd : ImageSize{64, 36};
  for (const Order order : {Order::kScan, Order::kShuffled}) {
    add_enqueued(workspace, order == Order::kScan ? "depth, scan order" : "depth, shuffled", "vexform", count,
                 [=, &workspace] {
                   const Chunk chunk = workspace.fill_device_chunk(xyz(), count);
                   workspace.copy(workspace.device_input.data(), cloud(count, order).inputs[0], count * 12);
                   const Canvas canvas = {size, {reinterpret_cast<float*>(chunk.outputs[0]), size.pixels()}};
                   return [=, &workspace] {
                     workspace.engine->enqueue_draw(full_hd_camera(), xyz(), chunk, {}, canvas);
                   };
                 });
  }
  // These images go to the host, which is part of the time.
  for (const std::uint32_t side : {2U, static_cast<std::uint32_t>(std::sqrt(count / 25))}) {
    add("depth, triangles", "vexform", 2 * (side - 1) * (side - 1), [=, &workspace] {
      const Canvas canvas = {size, {reinterpret_cast<float*>(workspace.pinned_output.data()), size.pixels()}};
      return
          [=, buffer = upload_sheet(*workspace.engine, side)] { buffer->draw({full_hd_camera()}, canvas); };
    });
  }
}

void add_host_to_host(const Workspace& workspace) {
  const std::size_t count = workspace.point_count;
  fill(xyz(), workspace.pinned_input.data(), count);
  const auto add_engine = [&](std::string_view work, std::string_view who, Memory memory, auto make_engine) {
    add(work, who, count, [=, &workspace] {
      return [chunk = Chunk(count, workspace.pinned_input.data(), workspace.pinned_output.data(), memory),
              engine = make_engine()] { engine->transform(affine(), xyz(), chunk); };
    });
  };
  add_engine("pinned", "vexform", Memory::kPinned, [] { return make_cuda_engine(); });
  add_enqueued(workspace, "pinned", "two-way copy", count, [=, &workspace] {
    return [=, &workspace] {
      workspace.copy(workspace.device_input.data(), workspace.pinned_input.data(), count * 12, 0);
      workspace.copy(workspace.pinned_output.data(), workspace.device_output.data(), count * 12, 1);
      workspace.synchronize(1);
    };
  });
  for (const std::size_t slot_mib : {1, 4, 16, 64}) {
    for (const std::size_t slot_count : {3, 6}) {
      add_engine("pinned", fmt::format("sweep: {} slots of {} MiB", slot_count, slot_mib), Memory::kPinned,
                 [=] { return make_cuda_engine({.slot_bytes = slot_mib << 20, .slots = slot_count}); });
    }
  }
  add_engine("staged", "vexform", Memory::kHost, [] { return make_cuda_engine(); });
  add_engine("staged", "cpu engine", Memory::kHost, [] { return std::make_unique<CpuEngine>(); });
}

void add_all() {
  const char* point_count = std::getenv("VEXFORM_GPU_POINTS");
  static const Workspace kWorkspace(point_count != nullptr ? std::stoull(point_count) : 100'000'000);
  add_transforms(kWorkspace, "xyz", xyz(), true);
  add_transforms(kWorkspace, "xyzw", Layout::packed(kXyzw, kFloat32), false);
  add_transforms(kWorkspace, "xyz with intensity", Layout::records(16, {Attribute::at(0, kXyz, kFloat32)}),
                 false);
  add_transforms(kWorkspace, "xyz float64", Layout::packed(kXyz, kFloat64), false);
  add_transforms(kWorkspace, "with normals", positions_and_normals(24), true);
  add_transforms(kWorkspace, "27-byte records", positions_and_normals(27), false);
  add_batches(kWorkspace);
  add_reductions(kWorkspace);
  add_depth_images(kWorkspace);
  add_host_to_host(kWorkspace);
}

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) { return vexform::bench::run(argc, argv, vexform::bench::add_all); }

// The z-buffer kernels.

#include "vexform/kernels/cuda/kernels.h"
#include "vexform/kernels/cuda/pixel_filter.cuh"

namespace vexform::cuda {
namespace {

constexpr int kWarpSize = 32;

// A triangle with a larger bounding box would stall the other threads of its warp.
constexpr int kMaxPixelsPerThread = 128;

// A thread loads this many points before it draws them, to keep enough loads in flight.
constexpr unsigned kPointsPerThread = 4;

struct RasterParams {
  ProjectionParams view;
  scalar::PositionReader positions;
  std::span<const Triangle> triangles;
  DepthKey* keys;
};

// The triangles that are too large for one thread.
struct TriangleQueue {
  std::uint32_t* indices;
  unsigned long long* size;
};

template <bool kAlignedFloat32>
__global__ void __launch_bounds__(kBlockThreads, 4)
    points_kernel(const __grid_constant__ RasterParams params, const __grid_constant__ PixelFilter filter) {
  constexpr unsigned kUnrollCount = kAlignedFloat32 ? kPointsPerThread : 1;
  const auto last_index = static_cast<std::uint32_t>(params.positions.size() - 1);
  for (unsigned round = 0; round < kPointsPerThread; round += kUnrollCount) {
    const std::uint32_t first = (((blockIdx.x * kPointsPerThread) + round) * kBlockThreads) + threadIdx.x;
    std::array<scalar::Vector<double>, kUnrollCount> points;
    for (unsigned i = 0; i < kUnrollCount; ++i) {
      const std::uint32_t index = std::min(first + (i * kBlockThreads), last_index);
      points[i] =
          kAlignedFloat32 ? params.positions.read_aligned<float>(index) : params.positions.read(index);
    }
    for (unsigned i = 0; i < kUnrollCount; ++i) {
      const std::uint32_t index = first + (i * kBlockThreads);
      if (index <= last_index) draw_point_filtered(params.view, filter, points[i], index, params.keys);
    }
  }
}

__global__ void __launch_bounds__(kBlockThreads)
    small_triangles_kernel(const __grid_constant__ RasterParams params, TriangleQueue queue) {
  const std::uint32_t index = (blockIdx.x * kBlockThreads) + threadIdx.x;
  if (index >= params.triangles.size()) return;
  const scalar::TriangleRasterizer rasterizer(params.view, params.positions, params.triangles[index]);
  if (rasterizer.pixel_count() <= kMaxPixelsPerThread) {
    rasterizer.draw(index, {}, StoreNearest{params.keys});
  } else {
    queue.indices[atomicAdd(queue.size, 1ULL)] = index;
  }
}

// A warp draws one row at a time. If there are fewer triangles than blocks, several blocks share each
// triangle.
__global__ void __launch_bounds__(kBlockThreads)
    large_triangles_kernel(const __grid_constant__ RasterParams params, TriangleQueue queue) {
  constexpr int kWarpCount = kBlockThreads / kWarpSize;
  const std::uint64_t queue_size = *queue.size;
  const int blocks_per_triangle =
      queue_size > 0 && queue_size < gridDim.x ? static_cast<int>(gridDim.x / queue_size) : 1;
  const int thread = static_cast<int>(threadIdx.x);
  for (std::uint64_t item = blockIdx.x; item < queue_size * blocks_per_triangle; item += gridDim.x) {
    const std::uint32_t index = queue.indices[item / blocks_per_triangle];
    const scalar::PixelPartition partition = {
        (static_cast<int>(item % blocks_per_triangle) * kWarpCount) + (thread / kWarpSize),
        blocks_per_triangle * kWarpCount, thread % kWarpSize, kWarpSize};
    scalar::TriangleRasterizer(params.view, params.positions, params.triangles[index])
        .draw(index, partition, StoreNearest{params.keys});
  }
}

unsigned count_blocks(std::uint64_t item_count, unsigned items_per_block) {
  return (item_count + items_per_block - 1) / items_per_block;
}

}  // namespace

void launch_draw(const DrawOperation& operation, const AllocateScratch& allocate_scratch,
                 unsigned max_block_count, cudaStream_t stream) {
  const RasterParams params{
      operation.view, {operation.layout, operation.chunk}, operation.triangles, operation.keys};
  if (params.triangles.empty()) {
    launch(params.positions.is_aligned_float32() ? points_kernel<true> : points_kernel<false>,
           count_blocks(operation.chunk.count, kBlockThreads * kPointsPerThread), kBlockThreads, 0, stream,
           params, PixelFilter(params.view));
    return;
  }
  std::byte* scratch =
      allocate_scratch(sizeof(unsigned long long) + (params.triangles.size() * sizeof(std::uint32_t)));
  const TriangleQueue queue{reinterpret_cast<std::uint32_t*>(scratch + sizeof(unsigned long long)),
                            reinterpret_cast<unsigned long long*>(scratch)};
  check(cudaMemsetAsync(queue.size, 0, sizeof(*queue.size), stream), "clearing the triangle queue");
  launch(small_triangles_kernel, count_blocks(params.triangles.size(), kBlockThreads), kBlockThreads, 0,
         stream, params, queue);
  launch(large_triangles_kernel, max_block_count, kBlockThreads, 0, stream, params, queue);
}

}  // namespace vexform::cuda

#include "vexform/client/formats/model.h"

#include <shared_mutex>

#include "vexform/client/formats/source.h"
#include "vexform/core/record_packer.h"

namespace vexform::formats {
namespace {

// Some formats have no count in their header.
void grow(Buffer& buffer, std::size_t needed, std::size_t expected) {
  if (buffer.size >= needed) return;
  Buffer larger = Buffer::on_host(expected >= needed ? expected : 2 * needed);
  std::copy_n(buffer.data(), buffer.size, larger.data());
  buffer = std::move(larger);
}

}  // namespace

Model read_model(Engine& engine, const std::filesystem::path& input, Primitive primitive,
                 const FileOptions& options) {
  const Source source(engine, input, options);
  Model model{source.document().describe()};

  // A header can claim any count, but a vertex or a face takes a byte of the file at least.
  const auto possible = [&](std::uint64_t claimed) { return std::min(claimed, source.file().size()); };
  std::shared_mutex growing;
  const auto on_vertices = [&](const Vertices& some) {
    Chunk chunk = some.chunk;
    const RecordPacker repacking(positions_alone(some.layout, chunk));
    const std::size_t stride = repacking.records().input_bytes();
    const std::size_t needed = (some.first + chunk.count) * stride;
    std::shared_lock held(growing);
    if (model.positions.size < needed) {
      held.unlock();
      {
        const std::scoped_lock alone(growing);
        model.layout = repacking.records();
        grow(model.positions, needed, possible(model.description.vertices) * stride);
      }
      held.lock();
    }
    repacking.gather(chunk, model.positions.data() + (some.first * stride));
    return InOrder();
  };
  source.run_void_operation([&] {
    model.positions = {};
    Pass::Setup reading = source.setup({}, "reading");
    reading.on_vertices = on_vertices;
    reading.positions_only = primitive == Primitive::kPoints;
    if (!reading.positions_only) {
      Faces& all = model.faces;
      all.triangles.reserve(possible(model.description.faces));
      all.splits.reserve(possible(model.description.faces));
      reading.on_faces = [&](const Faces& some) {
        return [&] {
          all.triangles.append_range(some.triangles);
          all.splits.append_range(some.splits);
        };
      };
    }
    Pass pass(std::move(reading));
    source.document().walk(pass);
    model.description = source.document().describe();
    if (!model.faces.triangles.empty() && model.description.vertices > std::uint64_t{1} << 32)
      throw_error(Cause::kBadData, "its vertices are more than 32-bit indices can number");
    split_concave(model.faces, model.layout, model.positions.data());
  });
  return model;
}

}  // namespace vexform::formats

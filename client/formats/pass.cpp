#include "vexform/client/formats/pass.h"

#include <algorithm>
#include <ranges>

#include "vexform/client/formats/crew.h"
#include "vexform/client/formats/cutter.h"
#include "vexform/client/formats/loader.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"

namespace vexform::formats {
namespace {

// Blocks in flight take at most this, twice over with their output.
constexpr std::size_t kBytesInFlight = 16 << 20;

// Moves the kept records of a block up to its front, a run of kept or of dropped ones at a time.
Block close_up(const VariableRecords& records, const Block& block, const Selection& kept) {
  Block closed = block;
  closed.records = 0;
  std::span<std::byte> rest = block.bytes;
  std::size_t size = 0;
  const std::uint64_t end = block.first_record + block.records;
  for (std::uint64_t first = block.first_record, next = 0; first < end; first = next) {
    for (next = first + 1; next < end && kept.has(next) == kept.has(first);) ++next;
    const std::size_t run = records.cut(rest, next - first, true).bytes;
    if (kept.has(first)) {
      std::memmove(block.bytes.data() + std::exchange(size, size + run), rest.data(), run);
      closed.records += next - first;
    }
    rest = rest.subspan(run);
  }
  closed.bytes = block.bytes.first(size);
  return closed;
}

}  // namespace

void refuse_loss(std::string_view loss, Doubles doubles) {
  constexpr auto kRemedies = std::to_array<std::string_view>(
      {"Pass",
       "Most programs read this format only as float32: pass --precision double if yours read float64, or",
       "The output's format has no float64: write a PLY or an OBJ file, or pass"});
  throw_error(Cause::kPrecisionLost, "precision would be lost: {}. {} --precision keep to round anyway", loss,
              kRemedies[static_cast<std::size_t>(doubles)]);
}

std::function<InOrder(const Vertices&)> measuring(Engine& engine, const Transform& transform,
                                                  Centroid centroid, Measurement& total,
                                                  const std::stop_token& stop) {
  return [&engine, transform, centroid, &total, stop,
          mutex = std::make_shared<std::mutex>()](const Vertices& some) {
    const Measurement part =
        engine.measure(transform, some.layout, some.chunk, centroid, {.stop_token = stop});
    const std::scoped_lock lock(*mutex);
    total.merge(part);
    return InOrder();
  };
}

// The engine's work on one run of records, for a pass that writes. Its chunks' memory must outlive it.
class Pass::Section {
 public:
  /// A run of one block needs no job, which on a server takes a round trip more.
  Section(Pass& pass, const Layout* layout, bool one_block, bool has_viewpoint = false)
      : pass_(pass), setup_(pass.setup_), layout_(pass.writes() ? layout : nullptr), one_block_(one_block) {
    if (layout_ == nullptr || !has_viewpoint) return;
    const auto inputs = std::ranges::to<std::vector>(layout->input_strides());
    const auto outputs = std::ranges::to<std::vector>(layout->output_strides());
    const std::span attributes = layout->attributes();
    Attribute viewpoint = attributes.back();
    viewpoint.role = Role::kXyz;
    viewpoint_layout_.emplace(inputs, outputs, std::vector{viewpoint});
    layout_ = &main_layout_.emplace(inputs, outputs, std::vector(attributes.begin(), attributes.end() - 1),
                                    std::ranges::to<std::vector>(layout->passthrough_ranges()),
                                    std::ranges::to<std::vector>(layout->maps()));
  }

  void process(const Chunk& chunk) {
    if (layout_ == nullptr || chunk.count == 0) return;
    const HiddenZeros zeros(setup_.zero_policy, setup_.zero_counter.get(), *layout_, chunk);
    const Report report = one_block_ ? call(chunk) : job().wait(job().submit(chunk));
    zeros.restore();
    if (viewpoint_layout_)
      setup_.engine.transform(setup_.transform, *viewpoint_layout_, chunk, options(), setup_.make_context());
    const std::scoped_lock lock(pass_.mutex_);
    zeros_ += zeros.get_nan_count();
    so_far_.merge(report);
    if (setup_.on_tally) setup_.on_tally(so_far_.tally);
  }

  void finish() {
    if (layout_ == nullptr) return;
    const bool of_vertices = layout_->position() != nullptr;
    if (job_) so_far_ = job_->finish();
    if (so_far_.backend == Backend::kAuto && of_vertices) so_far_.merge(call({}));  // It names the backend.
    if (!of_vertices) so_far_.tally.records = so_far_.verified = 0;                 // These count vertices.
    so_far_.tally.non_finite -= zeros_;
    pass_.report_.merge(so_far_);
  }

 private:
  [[nodiscard]] Options options() const {
    return {.divide = setup_.divide, .allow_precision_loss = true, .arithmetic = setup_.arithmetic};
  }
  Report call(const Chunk& chunk) {
    return setup_.engine.transform(setup_.transform, *layout_, chunk, options(), setup_.make_context());
  }

  Job& job() {
    const std::scoped_lock lock(opening_);
    if (job_) return *job_;
    job_ = setup_.engine.open(setup_.transform, *layout_, options(), setup_.make_context());
    return *job_;
  }

  Pass& pass_;
  const Setup& setup_;
  const Layout* layout_;
  std::optional<Layout> main_layout_;
  std::optional<Layout> viewpoint_layout_;
  bool one_block_;
  std::mutex opening_;
  std::unique_ptr<Job> job_;
  Report so_far_;
  std::uint64_t zeros_ = 0;
};

void Pass::write(std::string_view bytes) {
  if (writes()) setup_.output->write(written_, std::as_bytes(std::span(bytes)));
  written_ += bytes.size();
}

void Pass::restart() {
  setup_.output->restart();
  written_ = shown_ = read_ = 0;
  report_ = {};
  notes_.clear();
}

Pass::Setup Pass::to_measure(Measurement& before, Measurement& after) const {
  Setup setup = setup_;
  setup.output = nullptr;
  setup.on_progress = nullptr;
  setup.positions_only = true;
  setup.on_vertices = [first = measuring(setup.engine, {}, Centroid::kSkip, before, setup.stop),
                       second = measuring(setup.engine, transform(), Centroid::kSkip, after, setup.stop)](
                          const Vertices& some) {
    first(some);
    return second(some);
  };
  return setup;
}

std::uint64_t Pass::copy(std::string_view name, std::uint64_t offset, std::uint64_t count,
                         std::uint64_t size) {
  check_present(name, offset, count, size);
  const std::uint64_t total = count * size;
  if (!writes() || total == 0) return offset + total;
  const std::size_t length = std::min<std::uint64_t>(setup_.engine.pace().chunk_bytes, total);
  std::vector<Buffer> buffers(std::min(most_workers(total), get_available_cpu_count()));
  std::ranges::generate(buffers, [&] { return Buffer::on_host(length); });
  std::atomic<std::uint64_t> blocks = 0;
  Crew().run([&] { return buffers.size(); },
             [&](std::size_t worker, std::uint64_t& block) {
               const std::uint64_t first = (block = blocks++) * length;
               if (first >= total) return false;
               const std::span bytes(buffers[worker].data(), std::min<std::uint64_t>(length, total - first));
               setup_.input.read(offset + first, bytes);
               setup_.output->write(written_ + first, bytes);
               advance(bytes.size());
               return true;
             });
  written_ += total;
  return offset + total;
}

// Records beyond a count that is too low stay where they were, and no reader sees them.
void Pass::copy_rest(std::uint64_t offset, std::string_view after) {
  const std::uint64_t size = setup_.input.size() - offset;
  std::string start(writes() ? std::min<std::uint64_t>(size, 4096) : 0, '\0');
  setup_.input.read(offset, std::as_writable_bytes(std::span(start)));
  if (start.find_first_not_of(std::string_view(" \t\r\n\0", 5)) != std::string::npos)
    note(fmt::format("{} bytes follow {}, and were copied as they are", size, after));
  copy("", offset, size);
}

std::uint64_t Pass::run(const FixedRecords& records) {
  struct Worker {
    Buffer buffer;
    Unpack unpack;
  };
  const Layout& layout = records.layout;
  if (!records.make_unpack) check_present(records.name, records.offset, records.count, layout.input_bytes());
  const std::uint64_t size =
      records.make_unpack ? records.packed_bytes : records.count * layout.input_bytes();
  if (!writes() && !wants_vertices()) return records.offset + size;
  const Selection* kept = records.keeps_places ? nullptr : selection_for(&layout);
  const Loader loader(setup_.input, records, kept, setup_.engine.pace().chunk_bytes);
  const std::size_t output_start = layout.supports_in_place() ? 0 : loader.room() * layout.input_bytes();
  const std::size_t buffer_bytes = output_start + (loader.room() * layout.output_bytes());
  std::vector<Worker> workers(
      std::min(most_workers(records.count * std::max(layout.input_bytes(), layout.output_bytes())),
               (2 * kBytesInFlight / buffer_bytes) + 1));
  Section section(*this, &layout, loader.blocks() <= 1, records.has_viewpoint);
  std::atomic<std::uint64_t> blocks = 0;
  Crew crew;
  crew.run(paced(workers.size()), [&](std::size_t index, std::uint64_t& block) {
    block = blocks++;
    if (block >= loader.blocks()) return false;
    auto& [buffer, unpack] = workers[index];
    if (!buffer.bytes) buffer = setup_.engine.allocate(buffer_bytes, setup_.make_context());
    const auto [read, taken] = loader.load(block, buffer.data(), unpack);
    const Chunk chunk(taken.count, buffer.data(), buffer.data() + output_start, buffer.memory);
    section.process(chunk);
    advance(static_cast<std::uint64_t>(static_cast<double>(size) * read.count / records.count));
    return writes() ? write_records(crew, block, records, taken, chunk.outputs[0])
                    : show(crew, block, {layout, records.columns, chunk, shown_ + read.first});
  });
  section.finish();
  if (!records.pack) written_ += (kept != nullptr ? kept->count() : records.count) * layout.output_bytes();
  if (layout.position() != nullptr) shown_ += records.count;
  return records.offset + size;
}

bool Pass::write_records(Crew& crew, std::uint64_t number, const FixedRecords& records, const Range& some,
                         const std::byte* bytes) {
  const std::size_t stride = records.layout.output_bytes();
  if (records.on_output) records.on_output({bytes, some.count * stride});
  if (!records.pack) {
    setup_.output->write(written_ + (some.first * stride), {bytes, some.count * stride});
    return true;
  }
  const std::string packed = records.pack(some, {bytes, some.count * stride});
  if (!records.on_packed) return true;
  return write_block(crew, number, std::as_bytes(std::span(packed)),
                     [&] { records.on_packed(packed.size()); });
}

std::uint64_t Pass::run(const VariableRecords& records) {
  struct Worker {
    Buffer buffer;
    std::unique_ptr<Codec> codec;
  };
  const std::uint64_t most_bytes = setup_.input.size() - records.offset;
  std::vector<Worker> workers(most_workers(most_bytes));
  const Layout* layout = records.layout ? &*records.layout : nullptr;
  const Selection* kept = records.keeps_places ? nullptr : selection_for(layout);
  Section section(*this, layout, most_bytes <= Cutter::kBlockBytes, records.has_viewpoint);
  Section loose(*this, records.loose_layout ? &*records.loose_layout : nullptr,
                most_bytes <= Cutter::kBlockBytes);
  Cutter cutter(setup_.input, records);
  Crew crew;
  crew.run(paced(workers.size()), [&](std::size_t index, std::uint64_t& number) {
    auto& [buffer, codec] = workers[index];
    const std::optional<Block> block = cutter.next(buffer, number);
    if (!block) return false;
    if (!codec) codec = records.make_codec();
    const Block taken = kept != nullptr ? close_up(records, *block, *kept) : *block;
    const Chunk chunk = codec->decode(taken);
    advance(block->bytes.size());
    if (!writes()) return read_block(crew, number, *codec, records, chunk);
    section.process(chunk);
    loose.process(codec->loose());
    return write_block(crew, number, codec->encode(taken), [&own = *codec] { own.settle(); });
  });
  section.finish();
  loose.finish();
  return cutter.offset();
}

bool Pass::write_block(Crew& crew, std::uint64_t number, std::span<const std::byte> bytes,
                       const InOrder& settle) {
  std::uint64_t at = 0;
  const auto take_place = [&] {
    settle();
    at = reserve(bytes.size());
  };
  if (!crew.in_turn(0, number, take_place)) return false;
  setup_.output->write(at, bytes);
  return true;
}

bool Pass::read_block(Crew& crew, std::uint64_t number, Codec& codec, const VariableRecords& records,
                      const Chunk& chunk) {
  const bool of_vertices = records.layout && records.layout->position() != nullptr;
  std::uint64_t first = 0;
  const auto settle = [&] {
    codec.settle();
    first = std::exchange(shown_, shown_ + (of_vertices ? chunk.count : 0));
  };
  return crew.in_turn(0, number, settle) &&
         (!wants_faces() || crew.in_turn(2, number, setup_.on_faces(codec.faces))) &&
         (!of_vertices || show(crew, number, {*records.layout, records.columns, chunk, first}));
}

bool Pass::show(Crew& crew, std::uint64_t number, const Vertices& vertices) const {
  if (!wants_vertices() || vertices.layout.position() == nullptr) return true;
  const HiddenZeros zeros(setup_.zero_policy, setup_.zero_counter.get(), vertices.layout, vertices.chunk);
  if (setup_.zero_policy == ZeroPolicy::kKeep && vertices.chunk.count > 0 && !zeros.can_store_nan()) {
    static const Layout kDecoded = Layout::packed(Role::kXyz, Scalar::kFloat64);
    const std::vector<Vec3> points = zeros.decode_positions();
    return crew.in_turn(1, number,
                        setup_.on_vertices({kDecoded, {}, {points.size(), points.data()}, vertices.first}));
  }
  const InOrder rest = vertices.chunk.count > 0 ? setup_.on_vertices(vertices) : nullptr;
  return crew.in_turn(1, number, rest);
}

void Pass::offer(const Layout& layout, const Chunk& chunk, std::span<const Column> columns) {
  if (!wants_vertices()) return;
  const std::uint64_t length =
      std::max<std::uint64_t>(setup_.engine.pace().chunk_bytes / layout.input_bytes(), 1);
  std::atomic<std::uint64_t> blocks = 0;
  Crew crew;
  crew.run(paced(most_workers(chunk.count * layout.input_bytes())),
           [&](std::size_t /*worker*/, std::uint64_t& block) {
             const std::uint64_t first = (block = blocks++) * length;
             throw_if_cancelled(setup_.stop);
             return first < chunk.count &&
                    show(crew, block,
                         {layout, columns, chunk.slice(layout, first, std::min(length, chunk.count - first)),
                          shown_ + first});
           });
  shown_ += chunk.count;
}

void Pass::offer(Faces faces) const {
  if (const InOrder rest = wants_faces() ? setup_.on_faces(faces) : nullptr) rest();
}

void Pass::note(std::string text) {
  if (std::ranges::find(notes_, text) == notes_.end()) notes_.push_back(std::move(text));
}

void Pass::check_present(std::string_view name, std::uint64_t offset, std::uint64_t count,
                         std::uint64_t size) const {
  const std::uint64_t left = setup_.input.size() - offset;
  if (size == 0 || count <= left / size) return;
  throw_error(Cause::kBadData,
              "it is truncated: it ends at byte {}, after {} of the {} {} records that its header declares",
              setup_.input.size(), left / size, count, name);
}

std::size_t Pass::most_workers(std::uint64_t bytes) const {
  const std::size_t chunk_bytes = setup_.engine.pace().chunk_bytes;
  const std::size_t most = setup_.most_threads > 0 ? setup_.most_threads : kBytesInFlight / chunk_bytes;
  return std::max<std::uint64_t>(std::min((bytes / chunk_bytes) + 1, most), 1);
}

// Each worker has one chunk in flight, and a remote engine learns as it goes how many its link needs.
std::function<std::size_t()> Pass::paced(std::size_t most) const {
  return [this, most, cores = get_available_cpu_count()] {
    return std::min(std::max(setup_.engine.pace().chunks, cores), most);
  };
}

const Selection* Pass::selection_for(const Layout* layout) const {
  return layout != nullptr && layout->position() != nullptr ? setup_.kept : nullptr;
}

void Pass::advance(std::uint64_t bytes_read) {
  throw_if_cancelled(setup_.stop);
  if (!setup_.on_progress) return;
  const std::scoped_lock lock(mutex_);
  setup_.on_progress(read_ += bytes_read);
}

}  // namespace vexform::formats

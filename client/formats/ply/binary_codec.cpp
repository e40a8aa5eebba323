#include <algorithm>
#include <cstring>

#include "vexform/client/formats/ply/codecs.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::ply {
namespace {

// Neighbouring records whose lists have the same lengths. Most meshes are one long run, and within
// a run everything is a plain strided loop.
struct Run {
  struct Cell {
    std::size_t offset = 0;  // Of the value, or of a list's first item.
    std::size_t items = 1;
  };

  std::size_t start = 0;
  std::size_t stride = 0;
  std::uint64_t records = 0;
  std::vector<Cell> cells;  // One for each property.
};

std::int64_t load_integer(Scalar type, const std::byte* from, bool big_endian) {
  return visit_scalar(
      type, [&](auto zero) { return static_cast<std::int64_t>(load<decltype(zero)>(from, big_endian)); });
}

// Finds the cells of the record at `run.start`. Returns false if it is not all there, and then
// `run.stride` is the least that it needs. A negative length needs more than any file has.
bool shape_first_record(const Plan& plan, std::span<const std::byte> bytes, Run& run) {
  constexpr std::uint64_t kTooMany = std::uint64_t{1} << 56;
  const std::size_t left = bytes.size() - run.start;
  run.stride = 0;
  for (std::size_t p = 0; p < run.cells.size(); ++p) {
    const Property& property = plan.element.properties[p];
    std::uint64_t items = 1;
    if (property.count_type) {
      const std::size_t at = std::exchange(run.stride, run.stride + size_of(*property.count_type));
      if (run.stride > left) return false;
      items = std::min<std::uint64_t>(
          load_integer(*property.count_type, &bytes[run.start + at], plan.big_endian), kTooMany);
    }
    run.cells[p] = {run.stride, items};
    run.stride += items * size_of(property.type);
    if (run.stride > left) return false;
  }
  return true;
}

// Cuts the run short at the first record where a list's length differs from the first record's.
void match_lengths(const Plan& plan, const std::byte* first, Run& run) {
  for (std::size_t p = 0; p < run.cells.size(); ++p) {
    const auto& count_type = plan.element.properties[p].count_type;
    if (!count_type) continue;
    visit_scalar(*count_type, [&](auto zero) {
      using T = decltype(zero);
      const std::byte* at = first + run.cells[p].offset - sizeof(T);
      std::uint64_t same = 1;
      while (same < run.records && load<T>(at + (same * run.stride)) == load<T>(at)) ++same;
      run.records = same;
    });
  }
}

// Calls `visit(run, records_before)` for the whole records at the start of `bytes`, up to `most`.
template <class Visit>
VariableRecords::Cut for_each_run(const Plan& plan, std::span<const std::byte> bytes, std::uint64_t most,
                                  const Visit& visit) {
  // Each list is scanned ahead by itself, so a limit keeps one that never varies from making this quadratic.
  constexpr std::uint64_t kLongestRun = 4096;
  Run run{.cells = std::vector<Run::Cell>(plan.treatments.size())};
  std::uint64_t done = 0;
  for (; done < most && shape_first_record(plan, bytes, run); run.start += run.records * run.stride) {
    run.records = std::min({most - done, kLongestRun, (2 * run.records) + 2});
    if (run.records * run.stride > bytes.size() - run.start)
      run.records = (bytes.size() - run.start) / run.stride;
    match_lengths(plan, &bytes[run.start], run);
    visit(run, done);
    done += run.records;
  }
  return {run.start, done, run.stride};
}

// Reverses the order of `count` pieces of `size` bytes, in each record.
template <std::size_t kSize>
void reverse_pieces(std::byte* list, std::size_t stride, std::uint64_t records, std::size_t count,
                    std::size_t size) {
  const std::size_t piece = kSize != 0 ? kSize : size;
  for (std::size_t i = 0; i < count / 2; ++i) {
    std::byte* front = list + (i * piece);
    std::byte* back = list + ((count - 1 - i) * piece);
    for (std::uint64_t r = 0; r < records; ++r, front += stride, back += stride) {
      if constexpr (kSize == 0) {
        std::swap_ranges(front, front + piece, back);
      } else {
        using Piece = std::array<std::byte, kSize>;
        Piece held;
        std::memcpy(held.data(), front, kSize);
        std::memcpy(front, back, kSize);
        std::memcpy(back, held.data(), kSize);
      }
    }
  }
}

class BinaryCodec final : public Codec {
 public:
  BinaryCodec(const Plan& plan, const std::optional<Layout>& layout)
      : plan_(plan),
        staging_(plan, layout),
        corners_(std::ranges::find(plan.treatments, Treatment::kCorners, &Treatment::kind) -
                 plan.treatments.begin()),
        rebuilds_(layout || std::ranges::contains(plan.treatments, Treatment::kStrips, &Treatment::kind)) {}

  Chunk decode(const Block& block) override {
    const Chunk chunk = staging_.prepare(block.records);
    faces.clear();
    for_each_run(plan_, block.bytes, block.records, [&](const Run& run, std::uint64_t before) {
      std::uint64_t record = 0;
      try {
        for (std::size_t p = 0; p < run.cells.size(); ++p)
          treat(p, block.bytes.data() + run.start + run.cells[p].offset, run, before, record);
      } catch (const Error& error) {
        throw_error(error.cause(), "{} {}, at byte {}: {}", replace_control_characters(plan_.element.name),
                    block.first_record + before + record, block.offset + run.start + (record * run.stride),
                    error.what());
      }
    });
    return chunk;
  }

  std::span<const std::byte> encode(const Block& block) override {
    if (!rebuilds_) return block.bytes;
    output_.clear();
    for_each_run(plan_, block.bytes, block.records, [&](const Run& run, std::uint64_t before) {
      for (std::uint64_t r = 0; r < run.records; ++r)
        rebuild(&block.bytes[run.start + (r * run.stride)], run, before + r);
    });
    return output_;
  }

 private:
  void check_indices(Scalar type, const std::byte* list, std::size_t items) const {
    for (std::size_t i = 0; i < items; ++i)
      plan_.check_index(load_integer(type, list + (i * size_of(type)), plan_.big_endian));
  }

  // One property of every record of a run. `record` is left at the one that fails.
  void treat(std::size_t p, std::byte* first, const Run& run, std::uint64_t before, std::uint64_t& record) {
    const Treatment& treatment = plan_.treatments[p];
    const Scalar type = plan_.element.properties[p].type;
    const std::size_t items = run.cells[p].items;
    if (treatment.kind == Treatment::kComponent || treatment.kind == Treatment::kColumn) {
      const Encoding encoding{type, plan_.big_endian};
      for (std::uint64_t r = 0; r < run.records; ++r)
        staging_.inputs()[((before + r) * plan_.slots) + treatment.slot] =
            vexform::decode(encoding, 0, first + (r * run.stride));
    } else if (treatment.kind == Treatment::kStrips) {
      for (record = 0; record < run.records; ++record) {
        const std::vector<std::int64_t> indices = strips(p, first + (record * run.stride), items);
        if (plan_.wants_faces) add_strips(indices, faces);
      }
    } else if (treatment.kind == Treatment::kCorners && !indices_in_range(type, first, run, items)) {
      for (record = 0; record < run.records; ++record)
        check_indices(type, first + (record * run.stride), items);
    }
    record = 0;
    if (plan_.wants_faces && treatment.kind == Treatment::kCorners) add_faces(type, first, run, items);
    if (plan_.rewinds && (treatment.kind == Treatment::kCorners || treatment.kind == Treatment::kPerCorner)) {
      const std::size_t corners = run.cells[corners_].items;
      const std::size_t size = plan_.items_per_corner(p, items, corners) * size_of(type);
      auto* reverse = size == 4 ? reverse_pieces<4> : reverse_pieces<0>;
      if (size == 8) reverse = reverse_pieces<8>;
      if (size > 0) reverse(first + size, run.stride, run.records, corners - 1, size);
    }
  }

  void add_faces(Scalar type, const std::byte* first, const Run& run, std::size_t corners) {
    visit_scalar(type, [&, big_endian = plan_.big_endian](auto zero) {
      for (std::uint64_t r = 0; r < run.records; ++r) {
        const std::byte* list = first + (r * run.stride);
        faces.add(corners,
                  [&](std::size_t i) { return load<decltype(zero)>(list + (i * sizeof(zero)), big_endian); });
      }
    });
  }

  [[nodiscard]] bool indices_in_range(Scalar type, const std::byte* first, const Run& run,
                                      std::size_t items) const {
    return visit_scalar(type, [&, big_endian = plan_.big_endian](auto zero) {
      using T = decltype(zero);
      std::uint64_t highest = 0;
      for (std::size_t i = 0; i < items; ++i) {
        const std::byte* at = first + (i * sizeof(T));
        for (std::uint64_t r = 0; r < run.records; ++r, at += run.stride) {
          highest = std::max(highest,
                             static_cast<std::uint64_t>(static_cast<std::int64_t>(load<T>(at, big_endian))));
        }
      }
      return items == 0 || highest < plan_.vertex_count;
    });
  }

  std::vector<std::int64_t> strips(std::size_t p, const std::byte* list, std::size_t items) const {
    const Scalar type = plan_.element.properties[p].type;
    std::vector<std::int64_t> indices(items);
    for (std::size_t i = 0; i < items; ++i)
      indices[i] = load_integer(type, list + (i * size_of(type)), plan_.big_endian);
    return plan_.treat_strips(p, indices);
  }

  void append(const std::byte* bytes, std::size_t size) {
    output_.insert(output_.end(), bytes, bytes + size);
  }

  void append_integer(Scalar type, std::int64_t value) {
    output_.resize(output_.size() + size_of(type));
    vexform::encode({type, plan_.big_endian}, 0, static_cast<double>(value),
                    &*(output_.end() - size_of(type)));
  }

  void rebuild(const std::byte* record, const Run& run, std::uint64_t number) {
    std::size_t copied = 0;
    for (std::size_t p = 0; p < run.cells.size(); ++p) {
      const Treatment& treatment = plan_.treatments[p];
      const Property& property = plan_.element.properties[p];
      const Run::Cell cell = run.cells[p];
      if (treatment.kind == Treatment::kComponent) {
        append(record + copied, cell.offset - copied);
        const AttributeStorage& field = staging_.field(treatment);
        append(staging_.output(number) + field.locations[treatment.component].offset,
               size_of(field.encoding.type));
      } else if (treatment.kind == Treatment::kStrips && property.count_type) {
        append(record + copied, cell.offset - size_of(*property.count_type) - copied);
        const std::vector<std::int64_t> indices = strips(p, record + cell.offset, cell.items);
        append_integer(*property.count_type, std::ssize(indices));
        for (const std::int64_t index : indices) append_integer(property.type, index);
      } else {
        continue;
      }
      copied = cell.offset + (cell.items * size_of(property.type));
    }
    append(record + copied, run.stride - copied);
  }

  const Plan& plan_;
  Staging staging_;
  std::size_t corners_;
  bool rebuilds_;
  std::vector<std::byte> output_;
};

}  // namespace

VariableRecords binary_records(const Plan& plan, std::uint64_t offset) {
  const auto layout = plan.geometry.empty() ? std::nullopt : std::optional(plan.staged_layout(false));
  return {replace_control_characters(plan.element.name),
          offset,
          plan.element.count,
          layout,
          [&plan](std::span<const std::byte> bytes, std::uint64_t most, bool /*at_end_of_file*/) {
            return for_each_run(plan, bytes, most, [](const Run& /*run*/, std::uint64_t /*before*/) {});
          },
          [&plan, layout] { return std::make_unique<BinaryCodec>(plan, layout); },
          plan.staged_columns()};
}

}  // namespace vexform::formats::ply

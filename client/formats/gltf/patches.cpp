#include "vexform/client/formats/gltf/patches.h"

#include "vexform/client/formats/crew.h"
#include "vexform/core/process.h"

namespace vexform::formats::gltf {
namespace {

constexpr std::uint64_t kMaxAppendedBytes = std::uint64_t{4} << 30;

std::uint64_t aligned(std::uint64_t size) { return (size + 3) / 4 * 4; }

// Interleaved ones share a span and no byte. `later` starts no earlier, and before the other ends.
bool collide(const Stretch& earlier, const Stretch& later) {
  const std::uint64_t phase = (later.offset - earlier.offset) % earlier.stride;
  return earlier.stride != later.stride || phase < earlier.element_bytes() ||
         phase + later.element_bytes() > earlier.stride;
}

int code_of(Scalar type) {
  if (type == Scalar::kFloat32) return 5126;
  return type == Scalar::kUint16 ? 5123 : 5125;
}

}  // namespace

Patches::Patches(const Asset& asset, const Accessors& accessors, Json& json) : asset_(asset), json_(json) {
  find_overlaps(accessors);
  for (std::size_t number = 0; number < stretches_.size(); ++number) {
    if (list(asset.json(), "accessors")[number].contains("sparse")) stretches_[number].reset();
  }
}

void Patches::find_overlaps(const Accessors& accessors) {
  std::vector<std::pair<Stretch, std::size_t>> sorted;
  for (const Json& accessor : list(asset_.json(), "accessors")) {
    const std::size_t number = stretches_.size();
    const auto stretch =
        with_error_context(fmt::format("accessor {}", number), [&] { return accessors.locate(accessor); });
    stretches_.push_back(stretch);
    if (stretch && stretch->count > 0) sorted.emplace_back(*stretch, number);
  }
  std::ranges::sort(sorted, {},
                    [](const auto& one) { return std::pair(one.first.buffer, one.first.offset); });
  std::vector<std::pair<Stretch, std::size_t>> open;
  for (auto [stretch, number] : sorted) {
    const Stretch next = stretch;
    std::erase_if(open, [&](const auto& one) {
      return one.first.buffer != next.buffer || one.first.offset + one.first.span_bytes() <= next.offset;
    });
    if (std::ranges::any_of(open, [&](const auto& one) { return collide(one.first, next); })) {
      // From here they count as one run of bytes, which keeps the list short.
      std::uint64_t end = next.offset + next.span_bytes();
      for (const auto& [other, its_number] : std::exchange(open, {})) {
        end = std::max(end, other.offset + other.span_bytes());
        stretches_[its_number].reset();
      }
      stretches_[number].reset();
      static_cast<Shape&>(stretch) = {{Scalar::kUint8}, 1, end - next.offset, 1};
    }
    open.emplace_back(stretch, number);
  }
}

std::byte* Patches::load_buffer(std::size_t buffer) {
  constexpr std::uint64_t kBlockBytes = 4 << 20;
  if (buffers_.contains(buffer)) return buffers_[buffer].data();
  const std::uint64_t size = whole_member(asset_.item("buffers", buffer), "byteLength");
  asset_.check_holds(buffer, 0, size);
  std::byte* bytes = (buffers_[buffer] = Buffer::on_host(size)).data();
  std::atomic<std::uint64_t> blocks = 0;
  Crew().run([threads = std::min<std::uint64_t>(get_available_cpu_count(),
                                                (size / kBlockBytes) + 1)] { return threads; },
             [&](std::size_t /*worker*/, std::uint64_t& block) {
               const std::uint64_t first = (block = blocks++) * kBlockBytes;
               if (first < size)
                 asset_.read(buffer, first, {bytes + first, std::min(kBlockBytes, size - first)});
               return first < size;
             });
  return bytes;
}

std::optional<std::pair<Shape, std::byte*>> Patches::in_place(std::size_t accessor) {
  const std::optional<Stretch>& stretch = stretches_[accessor];
  if (!stretch) return std::nullopt;
  return std::pair<Shape, std::byte*>(*stretch, load_buffer(stretch->buffer) + stretch->offset);
}

void Patches::append(std::size_t accessor, Values values, bool of_indices) {
  load_buffer(0);
  const std::uint64_t offset = aligned(std::max<std::uint64_t>(end_, buffers_[0].size));
  end_ = offset + values.span_bytes();
  if (end_ - buffers_[0].size > kMaxAppendedBytes)
    throw_error(Cause::kBadData, "baking would add over {} bytes, since each use of a mesh needs a copy",
                kMaxAppendedBytes);
  json_["bufferViews"].push_back({{"buffer", 0},
                                  {"byteOffset", offset},
                                  {"byteLength", values.span_bytes()},
                                  {"target", of_indices ? 34963 : 34962}});
  Json& described = json_["accessors"][accessor];
  described.update({{"bufferView", json_["bufferViews"].size() - 1},
                    {"componentType", code_of(values.encoding.type)},
                    {"count", values.count},
                    {"type", of_indices ? "SCALAR" : fmt::format("VEC{}", values.components)}});
  for (const char* name : {"byteOffset", "sparse", "normalized"}) described.erase(name);
  appended_.push_back(std::move(values));
}

Asset::Contents Patches::contents() {
  static constexpr std::array<std::byte, 3> kPadding{};
  Asset::Contents contents;
  for (const auto& [number, bytes] : buffers_) contents[number].emplace_back(bytes.data(), bytes.size);
  for (const Values& values : appended_) {
    const std::size_t last = contents[0].back().size();
    contents[0].emplace_back(kPadding.data(), aligned(last) - last);
    contents[0].emplace_back(values.bytes.data(), values.span_bytes());
  }
  return contents;
}

}  // namespace vexform::formats::gltf

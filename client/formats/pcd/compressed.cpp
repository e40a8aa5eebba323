#include "vexform/client/formats/pcd/compressed.h"

#include <liblzf/lzf.h>

#include "vexform/client/formats/crew.h"
#include "vexform/client/formats/transposed.h"
#include "vexform/core/process.h"

namespace vexform::formats::pcd {
namespace {

constexpr std::size_t kPieceBytes = 1 << 20;
constexpr std::uint64_t kMostExpansion = 88;  // Three bytes can stand for 264.

Transposed transposed(const Structure& structure, std::uint64_t count,
                      std::span<const std::size_t> widened_members = {}) {
  Transposed store{.count = count};
  for (const Member& member : structure.members()) store.sizes.push_back(member.size);
  for (const std::size_t column : widened_members) store.sizes[column] = sizeof(double);
  return store;
}

// A stream refers only backwards, so pieces that are compressed apart make one when they are joined.
void write_compressed(Pass& pass, std::span<const std::byte> bytes) {
  const std::uint64_t sizes_at = pass.reserve(8);
  const std::size_t pieces = (bytes.size() + kPieceBytes - 1) / kPieceBytes;
  const std::size_t threads =
      pass.setup().most_threads > 0 ? pass.setup().most_threads : get_available_cpu_count();
  std::atomic<std::uint64_t> taken = 0;
  Crew crew;
  crew.run([&] { return std::max<std::size_t>(std::min(pieces, threads), 1); },
           [&](std::size_t /*worker*/, std::uint64_t& piece) {
             piece = taken++;
             if (piece >= pieces) return false;
             throw_if_cancelled(pass.setup().stop);
             const auto some = bytes.subspan(piece * kPieceBytes,
                                             std::min(kPieceBytes, bytes.size() - (piece * kPieceBytes)));
             std::string packed(some.size() + (some.size() / 16) + 64, '\0');
             packed.resize(lzf_compress(some.data(), some.size(), packed.data(), packed.size()));
             if (packed.empty()) throw_error(Cause::kSystem, "LZF could not compress the points");
             return crew.in_turn(0, piece, [&] { pass.write(packed); });
           });
  const std::uint64_t size = pass.position() - sizes_at - 8;
  if (size > UINT32_MAX)
    throw_error(Cause::kOverflow, "compressed, the points take over the 4 GiB that PCD allows");
  const std::array sizes = {static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(bytes.size())};
  pass.setup().output->write(sizes_at, std::as_bytes(std::span(sizes)));
}

}  // namespace

Compressed::Compressed(const InputFile& file, const Header& header, const Structure& structure)
    : structure_(structure) {
  std::array<std::uint32_t, 2> sizes{};
  const std::uint64_t left = file.size() - header.text.size();
  if (left >= sizeof(sizes)) file.read(header.text.size(), std::as_writable_bytes(std::span(sizes)));
  const auto [packed, plain] = sizes;
  packed_bytes_ = sizeof(sizes) + packed;
  if (left < packed_bytes_)
    throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, inside its compressed data",
                file.size());
  if (plain / structure.stride() != header.points || plain % structure.stride() != 0 ||
      plain > kMostExpansion * packed)
    throw_error(Cause::kBadData, "its compressed data does not have the size of {} points", header.points);
  const Buffer stream = Buffer::on_host(packed);
  file.read(header.text.size() + sizeof(sizes), {stream.data(), packed});
  fields_ = Buffer::on_host(plain);
  if (plain > 0 && lzf_decompress(stream.data(), packed, fields_.data(), plain) != plain)
    throw_error(Cause::kBadData, "its compressed data is damaged");
}

std::uint64_t Compressed::run(Pass& pass, FixedRecords records) const {
  const Transposed input = transposed(structure_, records.count);
  const Transposed output =
      transposed(structure_, records.keeps_places ? records.count : pass.kept().value_or(records.count),
                 structure_.find_widened_members(pass));
  const std::uint64_t size = pass.writes() ? output.count * records.layout.output_bytes() : 0;
  if (size > UINT32_MAX)
    throw_error(Cause::kOverflow, "widened, the points take over the 4 GiB that PCD can compress");
  const Buffer results = Buffer::on_host(size);
  records.packed_bytes = packed_bytes_;
  records.make_unpack = [&] {
    return [&](const Range& points, std::byte* to) {
      input.gather(points, to, [&](std::uint64_t at, auto bytes) {
        std::copy_n(fields_.data() + at, bytes.size(), bytes.data());
      });
    };
  };
  records.pack = [&](const Range& points, std::span<const std::byte> some) {
    output.scatter(points, some.data(),
                   [&](std::uint64_t at, auto bytes) { std::ranges::copy(bytes, results.data() + at); });
    return std::string();
  };
  const std::uint64_t end = pass.run(records);
  if (pass.writes()) write_compressed(pass, {results.data(), size});
  return end;
}

}  // namespace vexform::formats::pcd

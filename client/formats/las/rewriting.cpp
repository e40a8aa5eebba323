#include "vexform/client/formats/las/rewriting.h"

#include <atomic>

#include "vexform/client/formats/las/crs.h"
#include "vexform/client/formats/las/extra_byte_ranges.h"
#include "vexform/client/formats/las/laz.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::las {
namespace {

constexpr std::uint16_t kExternalWaveformsBit = 4;

// The header is written last, when it can tell where everything went.
class Rewriting {
 public:
  Rewriting(const Input& input, const Crs& crs, Pass& pass)
      : input_(input),
        header_(input.header),
        crs_(crs),
        pass_(pass),
        bytes_(header_.bytes),
        compresses_(extension_of(pass.setup().output->target()) == ".laz") {}

  void run(const Encoding& grid) {
    pass_.reserve(bytes_.size());
    write_vlrs();
    write_tail(write_points(grid));
    if (pass_.kept()) put_counts();
    put_geometry(grid);
    put<std::uint8_t>(bytes_, at::kFormat, header_.format | (compresses_ ? 0x80 : 0));
    pass_.setup().output->write(0, std::as_bytes(std::span(bytes_)));
    if (header_.find("copc", 1) != nullptr)
      pass_.note("the COPC index would be false, so the output is a plain file without it");
    extra_ranges_.write(*pass_.setup().output, extra_bytes_offset_);
    if ((get<std::uint16_t>(bytes_, at::kGlobalEncoding) & kExternalWaveformsBit) != 0 &&
        header_.parts().wave != 0)
      pass_.note("its waveforms are in a .wdp file, which needs a copy under the output's name");
  }

 private:
  // A spatial index is of where the points were.
  [[nodiscard]] bool stays(const Vlr& vlr) const {
    if (vlr.user == kLaszipUser || vlr.user == "copc" || (vlr.user == "LAStools" && vlr.id == 30))
      return false;
    return crs_.choice == Crs::kKeep || !holds_crs(vlr);
  }

  void copy(std::uint64_t first, std::uint64_t end) {
    if (header_.waveforms >= first && header_.waveforms < end)
      put<std::uint64_t>(bytes_, at::kWaveforms, pass_.position() + header_.waveforms - first);
    pass_.copy("", first, end - first);
  }

  std::uint32_t copy_those_that_stay(std::span<const Vlr> vlrs) {
    for (const Vlr& vlr : vlrs) {
      if (&vlr == header_.find("LASF_Spec", 4))
        extra_bytes_offset_ = pass_.position() + vlr.body.first - vlr.whole.first;
      if (stays(vlr)) copy(vlr.whole.first, vlr.whole.end());
    }
    return std::ranges::count_if(vlrs, [this](const Vlr& vlr) { return stays(vlr); });
  }

  void write_vlrs() {
    const std::uint32_t count = copy_those_that_stay(header_.vlrs);
    const bool names_crs = crs_.choice == Crs::kReplace;
    if (names_crs) pass_.write(wkt_vlr(crs_.wkt));
    if (names_crs && header_.minor_version >= 4)
      put<std::uint16_t>(bytes_, at::kGlobalEncoding,
                         get<std::uint16_t>(bytes_, at::kGlobalEncoding) | kWktBit);
    if (names_crs && header_.minor_version < 4)
      pass_.note("WKT is standard from LAS 1.4 on, and some programs ignore it in older files");
    for (const std::string& record : crs_.records) pass_.write(record);
    if (crs_.choice == Crs::kRestore) {
      put<std::uint16_t>(
          bytes_, at::kGlobalEncoding,
          (get<std::uint16_t>(bytes_, at::kGlobalEncoding) & ~kWktBit) | (crs_.has_wkt_flag ? kWktBit : 0));
    }
    if (compresses_) pass_.write(laszip_vlr(header_, input_.chunk_points()));
    put<std::uint32_t>(
        bytes_, at::kVlrCount,
        count + crs_.records.size() + static_cast<int>(names_crs) + static_cast<int>(compresses_));
    copy(header_.vlrs.empty() ? bytes_.size() : header_.vlrs.back().whole.end(), header_.room.first);
    if (pass_.position() > UINT32_MAX) throw_error(Cause::kBadData, "its points would start past 4 GiB");
    put<std::uint32_t>(bytes_, at::kPointsOffset, pass_.position());
  }

  std::uint64_t write_points(const Encoding& grid) {
    FixedRecords records = input_.records(header_.points, grid, pass_);
    extra_ranges_.observe(input_.points, records);
    if (pass_.kept())
      records.prepare = [this](const Range& some, const std::byte* bytes) { count_returns(some, bytes); };
    if (!compresses_) return pass_.run(records);
    std::vector<std::uint32_t> sizes;
    records.block = input_.chunk_points();
    records.pack = [this](const Range& /*some*/, std::span<const std::byte> points) {
      return encode_chunk(header_, points);
    };
    records.on_packed = [&](std::size_t size) { sizes.push_back(size); };
    const std::uint64_t pointer = pass_.reserve(sizeof(std::uint64_t));
    const std::uint64_t end = pass_.run(records);
    const std::uint64_t table = pass_.position();
    pass_.setup().output->write(pointer, std::as_bytes(std::span(&table, 1)));
    pass_.write(encode_chunk_table(sizes));
    return end;
  }

  void write_tail(std::uint64_t offset) {
    if (!header_.evlrs.empty()) {
      copy(offset, header_.evlrs.front().whole.first);
      const std::uint64_t first = pass_.position();
      const std::uint32_t count = copy_those_that_stay(header_.evlrs);
      put<std::uint64_t>(bytes_, at::kFirstEvlr, count > 0 ? first : 0);
      put<std::uint32_t>(bytes_, at::kEvlrCount, count);
      offset = header_.evlrs.back().whole.end();
    }
    header_.waveforms >= offset ? copy(offset, input_.file.size())
                                : pass_.copy_rest(offset, "the points that the header declares");
  }

  void count_returns(const Range& some, const std::byte* bytes) {
    std::array<std::uint64_t, 16> counts{};
    for (std::uint64_t i = 0; i < some.count; ++i)
      counts[input_.points.return_number(bytes + (i * header_.record_bytes))] +=
          pass_.setup().kept->has(some.first + i) ? 1 : 0;
    for (std::size_t number = 0; number < counts.size(); ++number) returns_[number] += counts[number];
  }

  void put_counts() {
    returns_[0] = pass_.vertices();  // The header has the total there.
    const bool legacy = get<std::uint32_t>(bytes_, at::kLegacyCount) != 0;
    for (std::size_t i = 0; legacy && i < 6; ++i)
      put<std::uint32_t>(bytes_, at::kLegacyCount + (4 * i), returns_[i]);
    for (std::size_t i = 0; header_.minor_version >= 4 && i < 16; ++i)
      put<std::uint64_t>(bytes_, at::kCount + (8 * i), returns_[i]);
  }

  void put_geometry(const Encoding& grid) {
    put<Vec3>(bytes_, at::kScales, grid.scale);
    put<Vec3>(bytes_, at::kOffsets, grid.bias);
    const Bounds& bounds = pass_.report().tally.bounds;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      put<double>(bytes_, at::kBounds + (16 * axis), bounds.empty() ? 0 : bounds.max[axis]);
      put<double>(bytes_, at::kBounds + (16 * axis) + 8, bounds.empty() ? 0 : bounds.min[axis]);
    }
  }

  const Input& input_;
  const Header& header_;
  const Crs& crs_;
  Pass& pass_;
  std::string bytes_;
  bool compresses_;
  ExtraByteRanges extra_ranges_;
  std::uint64_t extra_bytes_offset_ = 0;  // Of that VLR's body in the output.
  std::array<std::atomic<std::uint64_t>, 16> returns_{};
};

}  // namespace

std::uint32_t Input::chunk_points() const {
  constexpr std::uint32_t kUsual = 50'000;
  const std::uint32_t most = (8 << 20) / header.record_bytes;
  const Vlr* vlr = header.find(kLaszipUser, kLaszipId);
  const std::uint32_t own =
      vlr != nullptr && vlr->body.count >= 16 ? get<std::uint32_t>(vlr->read(file), 12) : 0;
  return own >= 1000 && own <= most ? own : std::min(kUsual, most);
}

FixedRecords Input::records(std::uint64_t count, const Encoding& output, Pass& pass) const {
  FixedRecords records = points.make_records(header.room.first, count, output, pass);
  if (!header.compressed) return records;
  records.make_unpack = [this] { return make_decoder(file, header); };
  records.packed_bytes = header.room.count;
  records.block = chunk_points();
  return records;
}

void rewrite(const Input& input, const Encoding& grid, const Crs& crs, Pass& pass) {
  Rewriting(input, crs, pass).run(grid);
}

}  // namespace vexform::formats::las

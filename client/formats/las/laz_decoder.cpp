#include "vexform/client/formats/las/laszip.h"
#include "vexform/client/formats/las/laz.h"
#include "vexform/core/error.h"

namespace vexform::formats::las {
namespace {

constexpr std::uint16_t kChunked = 2;  // Compressors. Before them came one with no chunks.
constexpr std::uint16_t kLayered = 3;
constexpr std::uint16_t kWavePacket = 9;  // A type of item.

// The open file, and not whatever has its name by now.
class FileBuffer final : public std::streambuf {
 public:
  explicit FileBuffer(const InputFile& file) : file_(file), bytes_(64 << 10) {}

  [[nodiscard]] std::uint64_t position() const { return next_ - (egptr() - gptr()); }

  std::uint64_t reads_as_one = UINT64_MAX;  // A byte of the file.

 private:
  int_type underflow() override {
    if (next_ >= file_.size()) return traits_type::eof();
    const std::size_t size = std::min<std::uint64_t>(bytes_.size(), file_.size() - next_);
    file_.read(std::exchange(next_, next_ + size), std::as_writable_bytes(std::span(bytes_).first(size)));
    if (reads_as_one - (next_ - size) < size) bytes_[reads_as_one - (next_ - size)] = 1;
    setg(bytes_.data(), bytes_.data(), bytes_.data() + size);
    return traits_type::to_int_type(bytes_[0]);
  }

  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode mode) override {
    if (from == std::ios::cur && offset == 0) return static_cast<off_type>(position());
    const std::uint64_t base = from == std::ios::cur ? position() : file_.size();
    return seekpos(offset + static_cast<off_type>(from == std::ios::beg ? 0 : base), mode);
  }

  pos_type seekpos(pos_type position, std::ios::openmode /*mode*/) override {
    setg(nullptr, nullptr, nullptr);
    next_ = position;
    return position;
  }

  const InputFile& file_;
  std::vector<char> bytes_;
  std::uint64_t next_ = 0;
};

// LASzip decodes whatever bytes it finds, and carries on without a table. So the table is checked first, and
// then that the chunks end where they should.
class Decoder {
 public:
  Decoder(const InputFile& file, const Header& header)
      : file_(file), header_(header), buffer_(file), stream_(&buffer_) {
    const Vlr* vlr = header.find(kLaszipUser, kLaszipId);
    if (vlr == nullptr || vlr->body.count < 34)
      throw_error(Cause::kBadData, "its points are compressed, and no LASzip record says how");
    if (header.points >= UINT32_MAX)
      throw_error(Cause::kBadData, "it declares {} points, and LASzip can find at most 2^32", header.points);
    const std::string description = vlr->read(file);
    compressor_ = get<std::uint16_t>(description, 0);
    chunk_points_ = get<std::uint32_t>(description, 12);
    if (compressor_ >= kChunked && header.points > 0) check_table();
    // Each item has a type, a size and a version. lazrs says 2 of its wave packets, of which there is only 1.
    for (std::size_t item = 34; item + 6 <= description.size(); item += 6) {
      if (get<std::uint16_t>(description, item) == kWavePacket && description[item + 4] == 2)
        buffer_.reads_as_one = vlr->body.first + item + 4;
    }
    laszip_BOOL compressed = 0;
    laszip_.call(laszip_open_reader_stream, stream_, &compressed);
    if (laszip_.extra_bytes() + header.parts().bytes != header.record_bytes)
      throw_error(Cause::kBadData, "its LASzip record does not describe points of format {}", header.format);
  }

  void decode(const Range& points, std::byte* to) {
    if (points.first != next_) laszip_.call(laszip_seek_point, points.first);
    if (points.end() == header_.points) check_last_count();
    for (std::uint64_t i = 0; i < points.count; ++i) {
      laszip_.call(laszip_read_point);
      laszip_.get_point(header_, to + (i * header_.record_bytes));
    }
    next_ = points.end();
    if (next_ == header_.points) {
      if (exact_ && buffer_.position() != table_) refuse_count();
    } else if (exact_ && next_ % chunk_points_ == 0) {
      laszip_.call(laszip_read_point);  // As it starts a chunk, it checks where the last one ended.
      ++next_;
    }
  }

 private:
  template <class T>
  [[nodiscard]] T number_at(std::uint64_t offset) const {
    if (offset > file_.size() - sizeof(T))
      throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, before its table of chunks",
                  file_.size());
    T value{};
    file_.read(offset, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  [[noreturn]] void refuse_count() const {
    throw_error(Cause::kBadData,
                "it is truncated or damaged: its chunks do not hold the {} points that its header declares",
                header_.points);
  }

  void check_table() {
    table_ = number_at<std::uint64_t>(header_.room.first);
    if (table_ == UINT64_MAX)
      table_ = number_at<std::uint64_t>(file_.size() - 8);  // It was written to a pipe.
    const auto [version, chunks] = number_at<std::array<std::uint32_t, 2>>(table_);
    if (table_ < header_.room.first + 8 || version != 0 ||
        chunks > header_.room.count / header_.record_bytes || chunk_points_ == 0)
      throw_error(Cause::kBadData,
                  "it is damaged, or was never finished: it has no table of chunks at byte {}", table_);
    if (chunk_points_ == UINT32_MAX) return;  // They vary.
    const std::uint64_t needed = (header_.points + chunk_points_ - 1) / chunk_points_;
    if (chunks < needed || chunks > needed + 1) refuse_count();
    exact_ = chunks == needed;
  }

  // A layered chunk is read whole, so its end shows nothing. But its count follows its first point.
  void check_last_count() const {
    if (!exact_ || compressor_ != kLayered) return;
    const std::uint64_t first = (header_.points - 1) / chunk_points_ * chunk_points_;
    Decoder finder(file_, header_);
    if (first > 0) finder.laszip_.call(laszip_seek_point, first);
    const std::uint64_t start = first > 0 ? finder.buffer_.position() : header_.room.first + 8;
    if (number_at<std::uint32_t>(start + header_.record_bytes) != header_.points - first) refuse_count();
  }

  const InputFile& file_;
  const Header& header_;
  FileBuffer buffer_;
  std::istream stream_;
  Laszip laszip_;
  std::uint16_t compressor_ = 0;
  std::uint32_t chunk_points_ = 0;
  std::uint64_t table_ = 0;
  bool exact_ = false;  // The chunks are of one size, and none is empty.
  std::uint64_t next_ = 0;
};

}  // namespace

Unpack make_decoder(const InputFile& file, const Header& header) {
  return std::bind_front(&Decoder::decode, std::make_shared<Decoder>(file, header));
}

}  // namespace vexform::formats::las

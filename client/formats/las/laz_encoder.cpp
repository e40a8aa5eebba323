#include <sstream>

#include "vexform/client/formats/las/laszip.h"
#include "vexform/client/formats/las/laz.h"

// LASzip writes one stream from start to end. So each chunk is a stream of its own, and the table of them all
// comes from one more.

namespace vexform::formats::las {
namespace {

void set_up(const Laszip& writer, int format, std::uint16_t record_bytes, std::uint32_t chunk_points) {
  writer.call(laszip_request_native_extension, 1);
  writer.call(laszip_set_point_type_and_size, format, record_bytes);
  writer.call(laszip_set_chunk_size, chunk_points);
}

// A stream that is wherever it is said to be, and keeps only what comes after its last seek.
class TableBuffer final : public std::stringbuf {
 public:
  off_type position = 0;

 private:
  pos_type seekoff(off_type /*offset*/, std::ios::seekdir /*from*/, std::ios::openmode /*mode*/) override {
    return position;
  }

  pos_type seekpos(pos_type to, std::ios::openmode /*mode*/) override {
    str({});
    position = to;
    return to;
  }
};

}  // namespace

std::string laszip_vlr(const Header& header, std::uint32_t chunk_points) {
  const Laszip writer;
  set_up(writer, header.format, header.record_bytes, chunk_points);
  laszip_U8* bytes = nullptr;
  laszip_U32 size = 0;
  writer.call(laszip_create_laszip_vlr, &bytes, &size);
  return make_vlr(kLaszipUser, kLaszipId, "LASzip",
                  std::string_view(reinterpret_cast<const char*>(bytes), size).substr(54));
}

std::string encode_chunk(const Header& header, std::span<const std::byte> points) {
  std::ostringstream stream;
  const Laszip writer;
  set_up(writer, header.format, header.record_bytes, points.size() / header.record_bytes);
  writer.call(laszip_open_writer_stream, stream, 1, 1);
  for (std::size_t offset = 0; offset < points.size(); offset += header.record_bytes) {
    writer.set_point(header, &points[offset]);
    writer.call(laszip_write_point);
  }
  writer.call(laszip_close_writer);
  const std::string_view bytes = stream.view();  // Where its table is, the chunk, and the table.
  return std::string(bytes.substr(8, get<std::uint64_t>(bytes, 0) - 8));
}

// LASzip takes a chunk's size from the stream's position. So it is given chunks of one point, and positions
// that lie as far apart as the real chunks do.
std::string encode_chunk_table(std::span<const std::uint32_t> sizes) {
  if (sizes.empty()) return {"\0\0\0\0\0\0\0\0", 8};
  TableBuffer buffer;
  std::ostream stream(&buffer);
  const Laszip writer;
  set_up(writer, 0, kPointFormats[0].bytes, 1);
  buffer.position = 8;
  writer.call(laszip_open_writer_stream, stream, 1, 1);
  for (const std::uint32_t size : sizes) {
    writer.call(laszip_write_point);
    buffer.position += size;
  }
  writer.call(laszip_close_writer);
  return buffer.str();
}

}  // namespace vexform::formats::las

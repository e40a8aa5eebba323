#include "vexform/client/formats/las/laz.h"
#include "vexform/core/error.h"

namespace vexform::formats::las {
namespace {

[[noreturn]] void refuse_laz() {
  throw_error(
      Cause::kBadData,
      "this build has no LAZ. Install LASzip (liblaszip-dev, or laszip from conda-forge; ./run does either "
      "if it "
      "has apt's package or micromamba), and build again");
}

}  // namespace

Unpack make_decoder(const InputFile& /*file*/, const Header& /*header*/) { refuse_laz(); }
std::string laszip_vlr(const Header& /*header*/, std::uint32_t /*chunk_points*/) { refuse_laz(); }
std::string encode_chunk(const Header& /*header*/, std::span<const std::byte> /*points*/) { refuse_laz(); }
std::string encode_chunk_table(std::span<const std::uint32_t> /*sizes*/) { refuse_laz(); }

}  // namespace vexform::formats::las

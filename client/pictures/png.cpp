#include "vexform/client/pictures/png.h"

#include <png.h>

#include "vexform/core/chunk.h"
#include "vexform/core/error.h"

namespace vexform::pictures {
namespace {

void write(const formats::OutputFile& file, const ImageSize& size, const void* pixels, png_uint_32 format) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = size.width,
                     .height = size.height,
                     .format = format,
                     .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  const Buffer bytes = Buffer::on_host(length);
  if (png_image_write_to_memory(&image, bytes.data(), &length, 0, pixels, 0, nullptr) == 0)
    throw_error(Cause::kSystem, "libpng failed: {}", image.message);
  file.write(0, {bytes.data(), length});
}

}  // namespace

void write_png(const formats::OutputFile& file, const ImageSize& size, std::span<const std::uint16_t> grey) {
  write(file, size, grey.data(), PNG_FORMAT_LINEAR_Y);
}

void write_png(const formats::OutputFile& file, const ImageSize& size, std::span<const Colour> colours) {
  write(file, size, colours.data(), PNG_FORMAT_RGB);
}

}  // namespace vexform::pictures

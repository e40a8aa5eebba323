#include "vexform/core/file_descriptor.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>

#include "vexform/core/string_utils.h"

namespace vexform {

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

void throw_errno_error(std::string_view doing, const std::filesystem::path& path, Cause cause) {
  const std::string reason = std::generic_category().message(errno);
  throw_error(cause, "cannot {} {}: {}", doing, replace_control_characters(path.string()), reason);
}

std::string read_file(const std::filesystem::path& path, std::size_t most, Cause unreadable, Cause too_long) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  while (file && text.size() <= most)
    text.append(block.data(), file.read(block.data(), block.size()).gcount());
  if (text.size() > most)
    throw_error(too_long, "{} is over {} bytes long", replace_control_characters(path.string()), most);
  if (!file.eof()) throw_errno_error("read", path, unreadable);
  return text;
}

}  // namespace vexform

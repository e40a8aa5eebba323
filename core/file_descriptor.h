#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "vexform/core/error.h"

namespace vexform {

/// An open file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Throws `cause` with `doing`, the path and the text of errno.
[[noreturn]] void throw_errno_error(std::string_view doing, const std::filesystem::path& path,
                                    Cause cause = Cause::kSystem);

/// All of a file or a pipe. Throws `unreadable`, or `too_long` if it has over `most` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t most, Cause unreadable, Cause too_long);

}  // namespace vexform

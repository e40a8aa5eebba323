#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string_view>

#include "vexform/core/error.h"

namespace vexform::testing {

/// Whether `body` throws an Error with this cause, whose message holds `words`.
template <class Body>
::testing::AssertionResult throws_error(Cause cause, std::string_view words, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.cause() == cause && std::string_view(error.what()).contains(words)) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure()
           << "cause " << static_cast<int>(error.cause()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

/// A new, empty folder, removed with all that it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string pattern = (std::filesystem::temp_directory_path() / "vexform-test-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) throw_error(Cause::kSystem, "cannot make {}", pattern);
    path_ = pattern;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Makes or replaces a file.
  std::filesystem::path write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace vexform::testing

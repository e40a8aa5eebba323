#pragma once

#include <laszip/laszip_api.h>

#include "vexform/client/formats/las/header.h"

namespace vexform::formats::las {

/// A reader or a writer of LASzip's, with its point, which it keeps in a form of its own.
class Laszip {
 public:
  Laszip();
  Laszip(const Laszip&) = delete;
  Laszip& operator=(const Laszip&) = delete;
  ~Laszip();

  /// Calls a function of its interface on it. Throws Cause::kBadData if that fails.
  template <class Function, class... Arguments>
  void call(Function function, Arguments&&... arguments) const {
    if (function(handle_, std::forward<Arguments>(arguments)...) != 0) [[unlikely]]
      refuse();
  }

  /// To and from the record that a LAS file would have.
  void get_point(const Header& header, std::byte* record) const;
  void set_point(const Header& header, const std::byte* record) const;

  [[nodiscard]] std::size_t extra_bytes() const { return point_->num_extra_bytes; }

 private:
  [[noreturn]] void refuse() const;

  laszip_POINTER handle_ = nullptr;
  laszip_point* point_ = nullptr;
};

}  // namespace vexform::formats::las

#pragma once

#include "bindings.h"

namespace vexform::python {

/// How the numbers of an array lie, as rows and columns.
struct Shape {
  Scalar type = Scalar::kFloat32;
  bool big_endian = false;
  std::size_t columns = 0;  ///< 0 for no array.
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  bool operator==(const Shape&) const = default;
};

/// An array of Python's where it lies, by the buffer protocol or DLPack. Its last axis is the columns, and
/// all others together are the rows. It is made and destroyed with the GIL held.
class View {
 public:
  /// The stream that work on a GPU is ordered on: CUDA's legacy default, by its number in DLPack.
  static constexpr std::uintptr_t kStream = 1;

  /// None gives no array. `name` is for errors.
  View(nb::handle array, const char* name, bool writable);
  View(const View&) = delete;
  View& operator=(const View&) = delete;

  explicit operator bool() const { return shape.columns > 0; }

  /// Throws unless the two have the same rows, on the same device, and this has so many columns.
  void check_matches(const View& points, std::size_t columns) const;

  Shape shape;
  std::byte* data = nullptr;
  std::uint64_t rows = 1;
  std::optional<int> device;

 private:
  struct Held : Py_buffer {
    Held() : Py_buffer{} {}
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { PyBuffer_Release(this); }
  };

  void take_buffer(nb::handle array, bool writable);
  void take_tensor(nb::handle array);
  void take_axes(const std::int64_t* strides, std::int64_t unit);
  void take_type(nb::handle array, char kind, std::size_t size);

  const char* name_;
  Held buffer_;
  nb::ndarray<nb::ro> tensor_;
  std::span<const std::int64_t> lengths_;
};

}  // namespace vexform::python

#include "view.h"

#include <fmt/format.h>

namespace vexform::python {

View::View(nb::handle array, const char* name, bool writable) : name_(name) {
  if (array.is_none()) return;
  if (PyObject_CheckBuffer(array.ptr()) != 0) {
    if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_RECORDS_RO) == 0) {
      take_buffer(array, writable);
      return;
    }
    PyErr_Clear();  // As for one that is on a GPU.
  }
  if (!nb::hasattr(array, "__dlpack__"))
    throw_error(Cause::kBadArgument, "{} is a {}, and not an array", name, nb::inst_name(array).c_str());
  take_tensor(array);
}

void View::take_buffer(nb::handle array, bool writable) {
  if (writable && buffer_.readonly != 0) throw_error(Cause::kBadArgument, "{} is read-only", name_);
  std::string_view format = buffer_.format;
  shape.big_endian = format.starts_with('>') || format.starts_with('!');
  format.remove_prefix(std::min(format.find_first_not_of("@=<>!"), format.size()));
  const std::size_t code =
      format.size() == 1 ? std::string_view("fdbhilqBHILQ").find(format[0]) : std::string_view::npos;
  take_type(array, code != std::string_view::npos ? "ffiiiiiuuuuu"[code] : '?', buffer_.itemsize);
  data = static_cast<std::byte*>(buffer_.buf);
  lengths_ = {buffer_.shape, static_cast<std::size_t>(buffer_.ndim)};
  take_axes(buffer_.strides, 1);
}

// The producer makes our stream wait for its own, and exports nothing in this form that is read-only.
void View::take_tensor(nb::handle array) {
  const nb::tuple place = nb::tuple(array.attr("__dlpack_device__")());
  const int kind = nb::cast<int>(nb::int_(nb::object(place[0])));
  if (kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value) {
    device = nb::cast<int>(place[1]);
  } else if (kind != nb::device::cpu::value && kind != nb::device::cuda_host::value) {
    throw_error(Cause::kBadArgument, "{} is on a device that is neither the host nor a CUDA GPU", name_);
  }
  const nb::object capsule =
      device ? nb::module_::import_("vexform.arrays").attr("export_from_gpu")(array, kStream)
             : array.attr("__dlpack__")();
  tensor_ = nb::cast<nb::ndarray<nb::ro>>(capsule, false);
  const nb::dlpack::dtype type = tensor_.dtype();
  take_type(array, type.code < 3 && type.lanes == 1 ? "iuf"[type.code] : '?', type.bits / 8);
  data = static_cast<std::byte*>(const_cast<void*>(tensor_.data()));
  lengths_ = {tensor_.shape_ptr(), tensor_.ndim()};
  take_axes(tensor_.stride_ptr(), size_of(shape.type));
}

void View::take_type(nb::handle array, char kind, std::size_t size) {
  for (int code = 0; code <= static_cast<int>(Scalar::kUint64); ++code) {
    shape.type = static_cast<Scalar>(code);
    if (name_of(shape.type)[0] == kind && size_of(shape.type) == size) return;
  }
  throw_error(Cause::kBadArgument, "{} has the dtype {}; expected float32, float64 or integers", name_,
              nb::str(nb::getattr(array, "dtype", nb::str("of no number"))).c_str());
}

void View::take_axes(const std::int64_t* strides, std::int64_t unit) {
  if (lengths_.empty() || lengths_.back() < 2)
    throw_error(Cause::kBadArgument, "{} has the shape ({}); its last axis must be a point", name_,
                fmt::join(lengths_, ", "));
  shape.columns = lengths_.back();
  shape.row_stride = shape.columns * size_of(shape.type);
  shape.column_stride = strides[lengths_.size() - 1] * unit;
  bool even = true;
  for (std::size_t axis = lengths_.size() - 1; axis-- > 0; rows *= lengths_[axis]) {
    if (lengths_[axis] <= 1) continue;
    if (rows == 1) shape.row_stride = strides[axis] * unit;
    even = even && strides[axis] * unit == static_cast<std::int64_t>(rows) * shape.row_stride;
  }
  if (rows == 0)
    shape = {shape.type, shape.big_endian, shape.columns,
             static_cast<std::int64_t>(shape.columns * size_of(shape.type)), size_of(shape.type)};
  if (rows > 1 && (!even || shape.row_stride < size_of(shape.type) || shape.row_stride > UINT32_MAX))
    throw_error(Cause::kBadArgument,
                "the rows of {} do not follow one another at even steps, forwards; pass a contiguous copy",
                name_);
}

void View::check_matches(const View& points, std::size_t columns) const {
  const auto of_rows = [](std::span<const std::int64_t> lengths) {
    return lengths.first(lengths.size() - 1);
  };
  if (shape.columns != columns || !std::ranges::equal(of_rows(lengths_), of_rows(points.lengths_))) {
    throw_error(Cause::kBadArgument, "{} has the shape ({}), and points ({})", name_,
                fmt::join(lengths_, ", "), fmt::join(points.lengths_, ", "));
  }
  if (device != points.device)
    throw_error(Cause::kBadArgument, "{} is not on the same device as points", name_);
}

}  // namespace vexform::python

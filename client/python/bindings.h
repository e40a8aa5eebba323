#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "vexform/client/formats/json.h"
#include "vexform/client/formats/npy/header.h"
#include "vexform/core/engine.h"
#include "vexform/core/error.h"

// What the parts of the module share. vexform/_core.pyi has its signatures.

namespace nb = nanobind;

namespace vexform::python {

class AnyEngine;
using formats::npy::type_code;

void bind_motions(nb::module_& module);
void bind_arrays(nb::class_<AnyEngine>& engine);
void bind_residents(nb::module_& module, nb::class_<AnyEngine>& engine);
void bind_files(nb::class_<AnyEngine>& engine);
void bind_reading(nb::class_<AnyEngine>& engine);
void bind_batches(nb::module_& module, nb::class_<AnyEngine>& engine);

nb::object to_python(const formats::Json& json);

/// The fields of results.Report, and of results.Measurement.
nb::dict describe(const TransformStats& tally, Backend backend);
nb::dict describe(const Measurement& measurement);

/// From a dict with a box and a size, either of which may be None.
Region region_from(const nb::dict& given);
ImageSize size_from(nb::handle given);

/// A NumPy array that keeps `owner` alive, within which its data lies.
template <class T, class Owner>
nb::object array_within(Owner owner, const auto& data_of, std::initializer_list<std::size_t> shape) {
  auto kept = std::make_unique<Owner>(std::move(owner));
  void* data = data_of(*kept);
  const nb::capsule capsule(kept.get(), [](void* one) noexcept { delete static_cast<Owner*>(one); });
  std::ignore = kept.release();
  return nb::cast(nb::ndarray<nb::numpy, T>(data, shape, capsule));
}

/// The same for a container, or a Buffer.
template <class T, class Owner>
nb::object array_of(Owner owner, std::initializer_list<std::size_t> shape) {
  static std::max_align_t nothing;
  return array_within<T>(
      std::move(owner),
      [](Owner& one) -> void* { return one.data() != nullptr ? static_cast<void*>(one.data()) : &nothing; },
      shape);
}

/// The number of `word` among `names`. Throws Cause::kBadArgument if it is none of them.
std::size_t choice(std::string_view what, std::string_view word, std::span<const std::string_view> names);

inline Arithmetic parse_arithmetic(std::string_view name) {
  return static_cast<Arithmetic>(choice("arithmetic", name, kArithmeticNames));
}

}  // namespace vexform::python

#pragma once

#include <span>
#include <string_view>

#include "vexform/core/error.h"
#include "vexform/core/matrix_types.h"
#include "vexform/v1/chain.pb.h"

// Conversions of single fields. A bad value throws Cause::kBadArgument, naming the field.

namespace vexform::wire {

/// Core enums count from 0, and the wire's from 1, since its 0 is "unspecified".
template <class Wire, class Core>
Wire enum_to_wire(Core value) {
  return static_cast<Wire>(static_cast<int>(value) + 1);
}

/// `last` is the last value that Core has.
template <class Core>
Core enum_from_wire(int value, Core last, std::string_view field) {
  if (value < 1 || value > static_cast<int>(last) + 1) {
    throw_error(Cause::kBadArgument, "{}: {}", field, value == 0 ? "it must be given" : "unknown value");
  }
  return static_cast<Core>(value - 1);
}

inline void check_count(int found, int wanted, std::string_view field) {
  if (found != wanted)
    throw_error(Cause::kBadArgument, "{}: expected {} values, found {}", field, wanted, found);
}

inline Vec3 from_wire(const v1::Vector& vector) { return {vector.x(), vector.y(), vector.z()}; }

inline void to_wire(const Vec3& vector, v1::Vector* out) {
  out->set_x(vector[0]);
  out->set_y(vector[1]);
  out->set_z(vector[2]);
}

inline void append(std::span<const double> numbers, google::protobuf::RepeatedField<double>* out) {
  out->Add(numbers.begin(), numbers.end());
}

}  // namespace vexform::wire

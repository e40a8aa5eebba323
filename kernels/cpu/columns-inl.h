// Transposes a tile between records and columns. Included once for each target, by simd.cpp.
//
// A tile goes through three short loops: records to columns, the arithmetic, and columns to records. One
// fused loop is bound by its latency, and runs at little over half the speed.

/// One attribute of a tile, with a column for each of its N components. T is the type of the lanes, which is
/// Stored, or double for float columns.
template <class Stored, std::size_t N>
struct Columns {
  // The padding keeps the columns out of the same cache sets.
  alignas(64) std::array<std::array<Stored, kTileRecords + 16>, N> values;

  template <class T>
  [[nodiscard]] HWY_INLINE Lanes<T> get(std::size_t component, std::size_t i) const {
    const auto stored = hn::Load(hn::Rebind<Stored, hn::ScalableTag<T>>(), &values[component][i]);
    if constexpr (std::is_same_v<Stored, T>) {
      return stored;
    } else {
      return hn::PromoteTo(Doubles(), stored);
    }
  }

  template <class T>
  HWY_INLINE void set(std::size_t component, std::size_t i, Lanes<T> value) {
    const hn::Rebind<Stored, hn::ScalableTag<T>> d;
    if constexpr (std::is_same_v<Stored, T>) {
      hn::Store(value, d, &values[component][i]);
    } else {
      hn::Store(hn::DemoteTo(d, value), d, &values[component][i]);
    }
  }

  template <class T>
  [[nodiscard]] HWY_INLINE Vector<T> get_vector(std::size_t i, std::size_t component_count = N) const {
    return {get<T>(0, i), get<T>(1, i), component_count > 2 ? get<T>(2 % N, i) : splat<T>(0),
            component_count > 3 ? get<T>(3 % N, i) : splat<T>(1)};
  }

  template <class T>
  HWY_INLINE void set_vector(std::size_t i, const Vector<T>& v) {
    set<T>(0, i, v.x);
    set<T>(1, i, v.y);
    if constexpr (N > 2) set<T>(2, i, v.z);
    if constexpr (N > 3) set<T>(3, i, v.w);
  }
};

struct NoOpObserver {
  template <class T>
  HWY_INLINE void include(const Vector<T>& /*v*/) {}
};

/// Calls `observer.include(Vector)` for each vector that it loads.
template <class Access, class Stored, std::size_t N, class Observer = NoOpObserver>
HWY_INLINE Observer gather(Access source, std::size_t count, Columns<Stored, N>& columns,
                           Observer observer = {}) {
  for (std::size_t i = 0; i < count; i += kLaneCount<Stored>) {
    const Vector<Stored> v = source.load(i);
    observer.include(v);
    columns.set_vector(i, v);
  }
  return observer;
}

/// Calls `observer.include(Vector)` for each vector that it stores.
template <class Access, class Stored, std::size_t N, class Observer = NoOpObserver>
HWY_INLINE Observer scatter(const Columns<Stored, N>& columns, std::size_t count, Access destination,
                            Observer observer = {}) {
  for (std::size_t i = 0; i < count; i += kLaneCount<Stored>) {
    const Vector<Stored> v = columns.template get_vector<Stored>(i);
    observer.include(v);
    destination.store(i, v);
  }
  return observer;
}

// An encoding or an arrangement without an access type is converted one component at a time.

template <class Stored, class T>
void decode_column(Encoding encoding, std::size_t component, StridedPointer source, std::size_t count,
                   T* HWY_RESTRICT column) {
  const auto decode_with_stride = [&](std::size_t stride) HWY_ATTR {
    for (std::size_t i = 0; i < count; ++i)
      column[i] = static_cast<T>(decode_as<Stored>(encoding, component, source.base + (i * stride)));
  };
  // The compiler vectorizes the loop with a constant stride.
  source.stride == sizeof(Stored) ? decode_with_stride(sizeof(Stored)) : decode_with_stride(source.stride);
}

template <class Stored, class T>
void encode_column(Encoding encoding, std::size_t component, const T* HWY_RESTRICT column, std::size_t count,
                   StridedPointer destination) {
  for (std::size_t i = 0; i < count; ++i)
    encode_as<Stored>(encoding, component, column[i], destination.base + (i * destination.stride));
}

HWY_INLINE StridedPointer locate_input(const scalar::RecordAddress& first, const Attribute& attribute,
                                       std::size_t component = 0) {
  const FieldLocation location = attribute.input.locations[component];
  return {const_cast<std::byte*>(first.input(location)), first.arrays.input_strides[location.array]};
}

HWY_INLINE StridedPointer locate_output(const scalar::RecordAddress& first, const Attribute& attribute,
                                        std::size_t component = 0) {
  const FieldLocation location = attribute.output.locations[component];
  return {first.output(location), first.arrays.output_strides[location.array]};
}

/// The stored type that goes with arithmetic in T. Float arithmetic is used only for float32 storage.
template <class T, class Stored>
using StorageFor = std::conditional_t<std::is_same_v<T, float>, float, Stored>;

template <class T, std::size_t N>
void decode_columns(const Attribute& attribute, const scalar::RecordAddress& first, std::size_t count,
                    Columns<T, N>& columns) {
  const Encoding& encoding = attribute.input.encoding;
  const auto decode =
      visit_scalar(encoding.type, [](auto zero) { return &decode_column<StorageFor<T, decltype(zero)>, T>; });
  for (std::size_t c = 0; c < std::min(attribute.components(), N); ++c)
    decode(encoding, c, locate_input(first, attribute, c), count, columns.values[c].data());
}

template <class T>
void encode_columns(const Columns<T, kMaxComponents>& columns, const Attribute& attribute,
                    const scalar::RecordAddress& first, std::size_t count) {
  const Encoding& encoding = attribute.output.encoding;
  const auto encode =
      visit_scalar(encoding.type, [](auto zero) { return &encode_column<StorageFor<T, decltype(zero)>, T>; });
  for (std::size_t c = 0; c < attribute.components(); ++c)
    encode(encoding, c, columns.values[c].data(), count, locate_output(first, attribute, c));
}

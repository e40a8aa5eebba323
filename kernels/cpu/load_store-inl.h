// Moves attributes between records and SIMD lanes. Included once for each target, by simd.cpp.
//
// An access has `Vector<T> load(i)` and `store(i, Vector<T>)` for the records from i on,
// and touches no byte outside its attribute.

/// Returns x = y = z = 0 and w = 1, the values of the components that a role lacks.
template <class T>
HWY_INLINE Vector<T> make_origin() {
  return {splat<T>(0), splat<T>(0), splat<T>(0), splat<T>(1)};
}

/// One side of an attribute, for the records of a tile.
struct StridedPointer {
  std::byte* base;  // Never written through on the input side.
  std::size_t stride;
};

/// An array of nothing but N components of T.
template <class T, std::size_t N>
struct Packed : StridedPointer {
  using Stored = T;

  [[nodiscard]] HWY_INLINE Vector<T> load(std::size_t i) const {
    const hn::ScalableTag<T> d;
    const auto* source = reinterpret_cast<const T*>(base + (i * N * sizeof(T)));
    auto v = make_origin<T>();
    if constexpr (N == 2) hn::LoadInterleaved2(d, source, v.x, v.y);
    if constexpr (N == 3) hn::LoadInterleaved3(d, source, v.x, v.y, v.z);
    if constexpr (N == 4) hn::LoadInterleaved4(d, source, v.x, v.y, v.z, v.w);
    return v;
  }

  HWY_INLINE void store(std::size_t i, const Vector<T>& v) const {
    const hn::ScalableTag<T> d;
    auto* destination = reinterpret_cast<T*>(base + (i * N * sizeof(T)));
    if constexpr (N == 2) hn::StoreInterleaved2(v.x, v.y, d, destination);
    if constexpr (N == 3) hn::StoreInterleaved3(v.x, v.y, v.z, d, destination);
    if constexpr (N == 4) hn::StoreInterleaved4(v.x, v.y, v.z, v.w, d, destination);
  }
};

/// Packed float xyz, with the records of a group in an order of its own: for use where the order
/// does not matter, or on both sides of a pass.
///
/// 3 and the number of lanes have no common factor, so each lane holds an x in exactly one of a
/// group's three vectors, and blends alone collect them. y and z are then one and two lanes further on.
struct PackedXyzAccess : StridedPointer {
  using Stored = float;
  using Register = Lanes<float>;

  static constexpr std::make_index_sequence<kGroup> kLaneIndices{};

  // The compiler's own shuffle, since Highway's blend takes its mask in a register, at half the rate.

  /// Takes each lane from `a`, `b` or `c`, as `(kStep * lane + kStart) % 3` is 0, 1 or 2.
  template <std::size_t kStep, std::size_t kStart, std::size_t... kLane>
  static HWY_INLINE Register blend(Register a, Register b, Register c,
                                   std::index_sequence<kLane...> /*lanes*/) {
    const auto ab = __builtin_shufflevector(a.raw, b.raw,
                                            (kLane + (((kStep * kLane) + kStart) % 3 == 1 ? kGroup : 0))...);
    return Register{
        __builtin_shufflevector(ab, c.raw, (kLane + (((kStep * kLane) + kStart) % 3 == 2 ? kGroup : 0))...)};
  }

  // GCC would fold a rotation into the blends beside it, and so need twice as many of these slow permutes.
  static HWY_INLINE Register opaque(Register v) {
#if HWY_ARCH_X86
    asm("" : "+v"(v.raw));
#endif
    return v;
  }

  template <std::size_t kBy, std::size_t... kLane>
  static HWY_INLINE Register rotate(Register v, std::index_sequence<kLane...> /*lanes*/) {
    v = opaque(v);
    return opaque(Register{__builtin_shufflevector(v.raw, v.raw, ((kLane + kBy) % kGroup)...)});
  }

  // Lane l of vector j holds component (j L + l) % 3. L is its own inverse modulo 3, so component k
  // of that lane is in vector (k - l) L % 3.
  [[nodiscard]] HWY_INLINE Vector<float> load(std::size_t i) const {
    const auto* source = reinterpret_cast<const float*>(base) + (3 * i);
    const Register a = hn::LoadU(Floats(), source);
    const Register b = hn::LoadU(Floats(), source + kGroup);
    const Register c = hn::LoadU(Floats(), source + (2 * kGroup));
    return {blend<2 * kGroup, 0>(a, b, c, kLaneIndices),
            rotate<1>(blend<2 * kGroup, kGroup>(a, b, c, kLaneIndices), kLaneIndices),
            rotate<2>(blend<2 * kGroup, 2 * kGroup>(a, b, c, kLaneIndices), kLaneIndices),
            hn::Set(Floats(), 1)};
  }

  HWY_INLINE void store(std::size_t i, const Vector<float>& v) const {
    auto* destination = reinterpret_cast<float*>(base) + (3 * i);
    const Register y = rotate<kGroup - 1>(v.y, kLaneIndices);
    const Register z = rotate<kGroup - 2>(v.z, kLaneIndices);
    hn::StoreU(blend<1, 0>(v.x, y, z, kLaneIndices), Floats(), destination);
    hn::StoreU(blend<1, kGroup>(v.x, y, z, kLaneIndices), Floats(), destination + kGroup);
    hn::StoreU(blend<1, 2 * kGroup>(v.x, y, z, kLaneIndices), Floats(), destination + (2 * kGroup));
  }
};

/// The fastest access to packed floats that need not keep their order.
template <class T, std::size_t N>
using PackedInAnyOrder = std::conditional_t<N == 3 && sizeof(T) == 4, PackedXyzAccess, Packed<T, N>>;

/// Where y and z are, from x. It is not part of StridedPointer, which would then no longer travel in
/// registers.
struct PlaneOffsets {
  std::ptrdiff_t y_offset, z_offset;
};

template <class Access>
HWY_INLINE Access make_access(StridedPointer pointer, const PlaneOffsets& offsets) {
  if constexpr (std::is_base_of_v<PlaneOffsets, Access>) {
    return {pointer, offsets};
  } else {
    return {pointer};
  }
}

/// An array for each of x, y and z, as in Fortran order.
template <class T>
struct PlanarAccess : StridedPointer, PlaneOffsets {
  using Stored = T;

  [[nodiscard]] HWY_INLINE T* at(std::ptrdiff_t column, std::size_t i) const {
    return reinterpret_cast<T*>(base + column + (i * sizeof(T)));
  }

  [[nodiscard]] HWY_INLINE Vector<T> load(std::size_t i) const {
    const hn::ScalableTag<T> d;
    return {hn::LoadU(d, at(0, i)), hn::LoadU(d, at(y_offset, i)), hn::LoadU(d, at(z_offset, i)),
            hn::Set(d, 1)};
  }

  HWY_INLINE void store(std::size_t i, const Vector<T>& v) const {
    const hn::ScalableTag<T> d;
    hn::StoreU(v.x, d, at(0, i));
    hn::StoreU(v.y, d, at(y_offset, i));
    hn::StoreU(v.z, d, at(z_offset, i));
  }
};

// Eight-byte pieces of records, two to each 128-bit block. Block b holds records `step * b` and the
// next, so a step of 4 leaves room for the in-block shuffles that follow.

template <class D>
HWY_INLINE hn::Vec<D> load_words(D d, const std::byte* source, std::size_t stride, std::size_t step) {
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  if constexpr (kLanes == 1) {
    return hn::BitCast(
        d, hn::LoadU(hn::Repartition<std::uint8_t, D>(), reinterpret_cast<const std::uint8_t*>(source)));
  } else {
    const hn::Half<D> half;
    const std::size_t skip = kLanes == 2 ? 1 : step * kLanes / 4;
    return hn::Combine(d, load_words(half, source + (skip * stride), stride, step),
                       load_words(half, source, stride, step));
  }
}

template <class D>
HWY_INLINE void store_words(hn::Vec<D> words, D /*d*/, std::byte* destination, std::size_t stride,
                            std::size_t step) {
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  if constexpr (kLanes == 1) {
    vexform::store(destination, hn::GetLane(words));
  } else {
    const hn::Half<D> half;
    const std::size_t skip = kLanes == 2 ? 1 : step * kLanes / 4;
    store_words(hn::LowerHalf(half, words), half, destination, stride, step);
    store_words(hn::UpperHalf(half, words), half, destination + (skip * stride), stride, step);
  }
}

/// N adjacent components of T within larger records, at any alignment.
template <class T, std::size_t N>
struct Strided;

template <std::size_t N>
struct Strided<double, N> : StridedPointer {
  using Stored = double;

  [[nodiscard]] HWY_INLINE Vector<double> load(std::size_t i) const {
    const std::byte* source = base + (i * stride);
    auto v = make_origin<double>();
    v.x = load_words(Doubles(), source, stride, 2);
    v.y = load_words(Doubles(), source + 8, stride, 2);
    if constexpr (N > 2) v.z = load_words(Doubles(), source + 16, stride, 2);
    if constexpr (N > 3) v.w = load_words(Doubles(), source + 24, stride, 2);
    return v;
  }

  HWY_INLINE void store(std::size_t i, const Vector<double>& v) const {
    std::byte* destination = base + (i * stride);
    store_words(v.x, Doubles(), destination, stride, 2);
    store_words(v.y, Doubles(), destination + 8, stride, 2);
    if constexpr (N > 2) store_words(v.z, Doubles(), destination + 16, stride, 2);
    if constexpr (N > 3) store_words(v.w, Doubles(), destination + 24, stride, 2);
  }
};

/// Floats move in pairs: xy, and then yz or zw.
template <std::size_t N>
struct Strided<float, N> : StridedPointer {
  using Stored = float;
  using Register = Lanes<float>;

  HWY_INLINE void load_pairs(const std::byte* source, Register& first, Register& second) const {
    const Floats d;
    const Register front = hn::BitCast(d, load_words(Doubles(), source, stride, 4));
    const Register back = hn::BitCast(d, load_words(Doubles(), source + (2 * stride), stride, 4));
    const Register even = hn::InterleaveLower(d, front, back);
    const Register odd = hn::InterleaveUpper(d, front, back);
    first = hn::InterleaveLower(d, even, odd);
    second = hn::InterleaveUpper(d, even, odd);
  }

  HWY_INLINE void store_pairs(std::byte* destination, Register first, Register second) const {
    const Doubles d;
    store_words(hn::BitCast(d, hn::InterleaveLower(Floats(), first, second)), d, destination, stride, 4);
    store_words(hn::BitCast(d, hn::InterleaveUpper(Floats(), first, second)), d, destination + (2 * stride),
                stride, 4);
  }

  [[nodiscard]] HWY_INLINE Vector<float> load(std::size_t i) const {
    const std::byte* source = base + (i * stride);
    auto v = make_origin<float>();
    if constexpr (N == 3) load_pairs(source + 4, v.y, v.z);
    if constexpr (N == 4) load_pairs(source + 8, v.z, v.w);
    load_pairs(source, v.x, v.y);
    return v;
  }

  HWY_INLINE void store(std::size_t i, const Vector<float>& v) const {
    std::byte* destination = base + (i * stride);
    store_pairs(destination, v.x, v.y);
    if constexpr (N == 3) store_pairs(destination + 4, v.y, v.z);
    if constexpr (N == 4) store_pairs(destination + 8, v.z, v.w);
  }
};

/// Three adjacent big-endian components.
template <class T>
struct BigEndianAccess : StridedPointer {
  using Stored = T;
  using Register = Lanes<T>;

  template <std::size_t... kByte>
  static HWY_INLINE Register swap(Register v, std::index_sequence<kByte...> /*bytes*/) {
    using Bytes = std::uint8_t __attribute__((vector_size(sizeof(Lanes<float>))));
    const auto bytes = reinterpret_cast<Bytes>(v.raw);
    return Register{reinterpret_cast<decltype(v.raw)>(
        __builtin_shufflevector(bytes, bytes, (kByte ^ (sizeof(T) - 1))...))};
  }

  static HWY_INLINE Vector<T> swap(const Vector<T>& v) {
    constexpr std::make_index_sequence<sizeof(Lanes<float>)> kByteIndices{};
    return {swap(v.x, kByteIndices), swap(v.y, kByteIndices), swap(v.z, kByteIndices), v.w};
  }

  [[nodiscard]] HWY_INLINE Vector<T> load(std::size_t i) const { return swap(Strided<T, 3>{*this}.load(i)); }
  HWY_INLINE void store(std::size_t i, const Vector<T>& v) const { Strided<T, 3>{*this}.store(i, swap(v)); }
};

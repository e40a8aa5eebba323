#include "any_engine.h"
#include "forks.h"
#include "gil.h"
#include "motions.h"
#include "operands.h"

namespace vexform::python {
namespace {

using Counts = std::optional<std::vector<std::int64_t>>;
using TypeName = std::optional<std::string_view>;
using Bytes = nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using Corners = nb::ndarray<T, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

// A call keeps its own reference, so a release on another thread waits for nothing and spoils nothing.
class Held {
 public:
  Held(std::shared_ptr<Engine> engine, bool remote, std::unique_ptr<Resident> buffer)
      : engine_(std::move(engine)),
        remote_(remote),
        buffer_(kept_from_children<Resident>(std::move(buffer))) {}
  Held(Held&&) = default;
  Held& operator=(Held&&) = delete;
  ~Held() { release(); }

  [[nodiscard]] BufferInfo info() const { return live()->info(); }
  [[nodiscard]] Held beside(std::unique_ptr<Resident> other) const {
    return {engine_, remote_, std::move(other)};
  }

  template <class Work>
  auto use(const Work& work) const {
    return run_without_gil(
        [&, buffer = live()](const ExecutionContext& context) { return work(*buffer, context); });
  }

  void release() {
    if (std::shared_ptr<Resident> last = std::move(buffer_)) {
      const WithoutGil released;
      last.reset();
    }
  }

  // What a borrowed buffer lies in.
  std::unique_ptr<Operands> lender;
  std::optional<Corners<const std::uint32_t>> corners;

 private:
  [[nodiscard]] std::shared_ptr<Resident> live() const {
    if (remote_) check_not_forked();
    if (!buffer_) throw_error(Cause::kNotFound, "the buffer has been released");
    return buffer_;
  }

  std::shared_ptr<Engine> engine_;
  bool remote_;
  std::shared_ptr<Resident> buffer_;
};

Held hold(AnyEngine& engine, nb::handle points, nb::handle normals,
          const std::optional<Corners<const std::uint32_t>>& corners, TypeName layout, bool borrow,
          bool whole) {
  auto operands = std::make_unique<Operands>(
      Operands::Given{.points = points, .normals = normals, .layout = layout, .whole = whole});
  const std::shared_ptr<Engine> used = engine.on(operands->device());
  const auto triangles =
      corners ? std::span(reinterpret_cast<const Triangle*>(corners->data()), corners->shape(0))
              : std::span<const Triangle>();
  Held held(used, engine.remote(), run_without_gil([&](const ExecutionContext& context) {
              operands->check_guess();
              return std::invoke(borrow ? &Engine::borrow : &Engine::upload, *used, operands->layout(),
                                 operands->chunk(), triangles, context);
            }));
  if (borrow) held.lender = std::move(operands);
  if (borrow) held.corners = corners;
  return held;
}

Batch batch_of(const Held& held, nb::handle given, const Counts& counts) {
  std::vector<TransformOrChain> motions = motions_from(given);
  Batch batch;
  batch.reserve(motions.size());
  if (counts && counts->size() != motions.size())
    throw_error(Cause::kBadArgument, "there are {} chains and {} counts", motions.size(), counts->size());
  std::uint64_t first = 0;
  for (TransformOrChain& motion : motions) {
    const std::int64_t count = counts ? (*counts)[batch.size()] : 0;
    if (count < 0) throw_error(Cause::kBadArgument, "a count is {}", count);
    batch.emplace_back(std::move(motion), counts
                                              ? std::optional(Range{first, static_cast<std::uint64_t>(count)})
                                              : std::nullopt);
    first += count;
  }
  if (counts && first != held.info().vertices)
    throw_error(Cause::kBadArgument, "the counts add up to {}, and there are {} points", first,
                held.info().vertices);
  return batch;
}

std::optional<Scalar> parse_position_type(TypeName name) {
  constexpr auto kNames = std::to_array<std::string_view>({"float32", "float64"});
  return name.transform(
      [&](std::string_view text) { return static_cast<Scalar>(choice("dtype", text, kNames)); });
}

BatchOptions make_batch_options(TypeName position_type, std::string_view arithmetic) {
  return {.allow_precision_loss = position_type.has_value(),
          .position_type = parse_position_type(position_type),
          .arithmetic = parse_arithmetic(arithmetic)};
}

// NumPy's type for a record: the points, with any further columns, or else the points and their normals.
nb::list record_type(const Held& held, bool of_results, TypeName positions) {
  const Layout layout = held.info().layout;
  const std::size_t stride = of_results ? layout.output_bytes() : layout.input_bytes();
  nb::list fields;
  std::size_t offset = 0;
  for (const Attribute& attribute : layout.attributes()) {
    const AttributeStorage& field = of_results ? attribute.output : attribute.input;
    const std::size_t size = size_of(field.encoding.type);
    const bool first = fields.empty();
    const std::size_t columns = layout.attributes().size() == 1 ? stride / size : attribute.components();
    if (field.encoding.scaled() || field.locations[0].offset != offset ||
        (first ? !is_position(attribute.role) : attribute.role != Role::kNormal))
      break;
    Encoding encoding = field.encoding;
    if (first) encoding.type = parse_position_type(positions).value_or(encoding.type);
    if (encoding != field.encoding && columns > attribute.components())
      throw_error(Cause::kBadArgument,
                  "further columns keep their dtype here, so the points must too; pass points[:, :3]");
    fields.append(nb::make_tuple(first ? "points" : "normals", type_code(encoding), nb::make_tuple(columns)));
    offset += columns * size;
  }
  if (offset != stride)
    throw_error(Cause::kBadArgument, "the buffer's records are not plain points, or points and normals");
  return fields;
}

std::span<std::byte> bytes_in(const Bytes& array) {
  return std::as_writable_bytes(std::span(array.data(), array.size()));
}

void download(const Held& held, const std::optional<Bytes>& records,
              const std::optional<Corners<std::uint32_t>>& corners) {
  const HostOutput target(records ? bytes_in(*records) : std::span<std::byte>(),
                          corners ? std::span(reinterpret_cast<Triangle*>(corners->data()), corners->shape(0))
                                  : std::span<Triangle>());
  held.use(
      [&](Resident& buffer, const ExecutionContext& context) { buffer.download(target, 0, 0, context); });
}

nb::tuple draw_images(const Held& held, nb::handle motions, nb::handle sides, std::optional<float> empty,
                      bool indexed) {
  const std::vector<TransformOrChain> cameras = motions_from(motions);
  const ImageSize size = size_from(sides);
  const std::size_t pixels = cameras.size() * size.pixels();
  Buffer depths = Buffer::on_host(pixels * sizeof(float));
  Buffer numbers = Buffer::on_host(indexed ? pixels * sizeof(std::int32_t) : 0);
  const Canvas canvas{size,
                      {reinterpret_cast<float*>(depths.data()), pixels},
                      {reinterpret_cast<std::int32_t*>(numbers.data()), indexed ? pixels : 0},
                      empty};
  held.use([&](Resident& buffer, const ExecutionContext& context) { buffer.draw(cameras, canvas, context); });
  return nb::make_tuple(
      array_of<float>(std::move(depths), {cameras.size(), size.height, size.width}),
      array_of<std::int32_t>(std::move(numbers), {indexed ? cameras.size() : 0, size.height, size.width}));
}

void bind_transforms(nb::class_<Held>& type) {
  type.def("transform", [](const Held& self, nb::handle motions, const Counts& counts, TypeName positions,
                           std::string_view arithmetic) {
    const Batch batch = batch_of(self, motions, counts);
    return self.beside(self.use([&](Resident& buffer, const ExecutionContext& context) {
      return buffer.transform(batch, make_batch_options(positions, arithmetic), context).buffer;
    }));
  });
  type.def("transform_in_place", [](const Held& self, nb::handle motions, const Counts& counts,
                                    TypeName positions, std::string_view arithmetic) {
    const Batch batch = batch_of(self, motions, counts);
    self.use([&](Resident& buffer, const ExecutionContext& context) {
      buffer.transform_in_place(batch, make_batch_options(positions, arithmetic), context);
    });
  });
  type.def("transform_to", [](const Held& self, nb::handle motions, const Counts& counts, TypeName positions,
                              std::string_view arithmetic, const Bytes& to) {
    const Batch batch = batch_of(self, motions, counts);
    self.use([&](Resident& buffer, const ExecutionContext& context) {
      buffer.transform_to(batch, bytes_in(to), make_batch_options(positions, arithmetic), context);
    });
  });
  type.def("measure", [](const Held& self, nb::handle motions, const Counts& counts) {
    const Batch batch = batch_of(self, motions, counts);
    nb::list all;
    for (const PartMeasurement& one : self.use([&](Resident& buffer, const ExecutionContext& context) {
           return buffer.measure(batch, Centroid::kCompute, context);
         }))
      all.append(describe(one));
    return all;
  });
}

void bind_sight(nb::class_<Held>& type) {
  type.def("inside", [](const Held& self, const KeptMotion& kept, const nb::dict& given) {
    auto indices = self.use([motion = kept.motion(), region = region_from(given)](
                                Resident& buffer, const ExecutionContext& context) {
      return buffer.indices_in(motion, region, context);
    });
    const std::size_t count = indices.size();
    return array_of<std::int64_t>(std::move(indices), {count});
  });
  type.def("cull", [](const Held& self, const KeptMotion& kept, const nb::dict& given) {
    return self.beside(self.use([motion = kept.motion(), region = region_from(given)](
                                    Resident& buffer, const ExecutionContext& context) {
      return buffer.cull(motion, region, context);
    }));
  });
  type.def("draw", draw_images);
}

}  // namespace

void bind_residents(nb::module_& module, nb::class_<AnyEngine>& engine) {
  nb::class_<Held> type(module, "Resident");
  type.def_prop_ro("vertices", [](const Held& self) { return self.info().vertices; })
      .def_prop_ro("triangles", [](const Held& self) { return self.info().triangles; })
      .def_prop_ro("backend", [](const Held& self) { return name_of(self.info().backend); })
      .def("release", &Held::release)
      .def("detach",
           [](const Held& self) {
             return self.use(
                 [](Resident& buffer, const ExecutionContext& /*context*/) { return buffer.detach(); });
           })
      .def_prop_ro("planar",
                   [](const Held& self) { return self.info().layout.attributes()[0].role == Role::kXy; })
      .def("record_type", record_type)
      .def("download", download);
  bind_transforms(type);
  bind_sight(type);
  const auto any = nb::arg().none();
  engine.def("hold", hold, any, any, any, any, any, any);
  engine.def("adopt", [](const AnyEngine& self, const std::string& handle) {
    return Held(self.shared(), self.remote(), run_without_gil([&](const ExecutionContext& context) {
                  return self.host().adopt(handle, context);
                }));
  });
}

}  // namespace vexform::python

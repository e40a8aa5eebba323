#include "motions.h"

#include "vexform/proto/chain_messages.h"

namespace vexform::python {
namespace {

using Answers = std::vector<Measurement>;

// Others take the measurements, one at a time. So the chain is composed again up to the first that is
// missing.
std::pair<KeptMotion, bool> next_question(const KeptMotion& motion, const Answers& answers) {
  struct Asked : std::exception {
    Asked(const Transform& so_far, Centroid centroid) : so_far(so_far), centroid(centroid) {}
    Transform so_far;
    Centroid centroid;
  };
  try {
    std::ignore = motion.chain().compose(
        [&, next = std::size_t{0}](const Transform& so_far, Centroid centroid) mutable {
          if (next < answers.size()) return answers[next++];
          throw Asked(so_far, centroid);
        });
  } catch (const Asked& asked) {
    return {KeptMotion(asked.so_far), asked.centroid == Centroid::kCompute};
  }
  throw_error(Cause::kBadArgument, "the chain needs no more measurements");
}

std::size_t count_questions(const KeptMotion& motion) {
  if (!motion.measures()) return 0;
  std::size_t count = 0;
  std::ignore = motion.chain().compose([&](const Transform& /*so_far*/, Centroid /*centroid*/) {
    ++count;
    return Measurement{{.points = 1, .bounds = {{0, 0, 0}, {1, 1, 1}}, .radius_squared = 1}};
  });
  return count;
}

KeptMotion composed(const KeptMotion& motion, const Answers& answers) {
  return KeptMotion(answers.empty() ? motion.transform()
                                    : motion.chain().compose(make_replay_callback(answers)));
}

void bind_sums(nb::module_& module) {
  static_assert(std::is_trivially_copyable_v<Measurement>);
  nb::class_<Measurement>(module, "Sums")
      .def("describe", [](const Measurement& self) { return describe(self); })
      .def_static("merged",
                  [](const Answers& parts) {
                    Measurement total;
                    for (const Measurement& part : parts) total.merge(part);
                    return total;
                  })
      .def("__getstate__", [](const Measurement& self) { return nb::bytes(&self, sizeof(self)); })
      .def("__setstate__", [](Measurement& self, const nb::bytes& state) {
        if (state.size() != sizeof(self))
          throw_error(Cause::kBadArgument, "a measurement is from another version of vexform");
        std::memcpy(&self, state.data(), sizeof(self));
      });
}

}  // namespace

KeptMotion::KeptMotion(const Transform& transform)
    : chain_(Chain().matrix(transform.matrix(), transform.projective())),
      composed_(true),
      transform_(transform) {}

const Chain& KeptMotion::chain() const {
  if (composed_ && transform().camera())
    throw_error(Cause::kBadChain,
                "a Transform with a camera cannot be used here; pass the chain that it was made from");
  return chain_;
}

const Transform& KeptMotion::transform() const {
  if (!transform_) transform_ = chain_.compose();
  return *transform_;
}

nb::bytes KeptMotion::bytes() const {
  v1::Chain message;
  wire::to_wire(composed_ ? TransformOrChain(transform()) : TransformOrChain(chain_), &message);
  const std::string text = message.SerializeAsString();
  return nb::bytes(text.data(), text.size());
}

KeptMotion KeptMotion::from_bytes(const nb::bytes& bytes) {
  v1::Chain message;
  if (!message.ParseFromArray(bytes.data(), bytes.size()))
    throw_error(Cause::kBadArgument, "a pickled chain is damaged");
  return message.has_composed() ? KeptMotion(wire::from_wire(message.composed()))
                                : KeptMotion(wire::chain_from_wire(message));
}

std::vector<TransformOrChain> motions_from(nb::handle given) {
  std::vector<TransformOrChain> motions;
  if (nb::isinstance<nb::list>(given)) {
    for (const nb::handle one : given) motions.push_back(nb::cast<const KeptMotion&>(one).motion());
    return motions;
  }
  const auto array = nb::cast<nb::ndarray<const double, nb::shape<-1, 4, 4>, nb::c_contig>>(given);
  motions.reserve(array.shape(0));
  for (const Matrix& matrix : std::span(reinterpret_cast<const Matrix*>(array.data()), array.shape(0))) {
    // Composing is there to judge a last row that is any other, and takes several times as long.
    motions.emplace_back(matrix[3] == kIdentity[3] ? Transform(matrix) : Chain().matrix(matrix).compose());
  }
  return motions;
}

void bind_motions(nb::module_& module) {
  bind_sums(module);
  nb::class_<KeptMotion>(module, "Motion")
      .def("__init__",
           [](KeptMotion* self, std::string_view text) { new (self) KeptMotion(Chain::parse(text)); })
      .def_static("joined",
                  [](const std::vector<const KeptMotion*>& parts) {
                    Chain chain;
                    for (const KeptMotion* part : parts) chain.then(part->chain());
                    return KeptMotion(std::move(chain));
                  })
      .def_prop_ro("measures", &KeptMotion::measures)
      .def("measurements", count_questions)
      .def("question", next_question)
      .def("composed", composed, nb::arg("answers") = Answers())
      .def("describe", [](const KeptMotion& self) { return to_python(formats::json_of(self.transform())); })
      .def("__getstate__", &KeptMotion::bytes)
      .def("__setstate__", [](KeptMotion& self, const nb::bytes& state) {
        new (&self) KeptMotion(KeptMotion::from_bytes(state));
      });
}

}  // namespace vexform::python

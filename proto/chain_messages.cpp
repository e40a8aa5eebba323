#include "vexform/proto/chain_messages.h"

#include "vexform/core/chain/matrix_file.h"
#include "vexform/proto/fields.h"

namespace vexform::wire {
namespace {

// From the wire

Angle read(const v1::Angle& angle) {
  return angle.has_radians() ? radians(angle.radians()) : degrees(angle.degrees());
}

Matrix read_matrix(const google::protobuf::RepeatedField<double>& rows) {
  return matrix_from({rows.data(), rows.data() + rows.size()});
}

Axis read_axis(int axis, std::string_view field) { return enum_from_wire(axis, Axis::kZ, field); }

DepthRange read_range(bool zero_to_one) {
  return zero_to_one ? DepthRange::kZeroToOne : DepthRange::kMinusOneToOne;
}

template <class Projection>
Projection read(const v1::ViewVolume& v) {
  return {{v.left(), v.right(), v.bottom(), v.top(), v.near_plane(), v.far_plane()},
          read_range(v.zero_to_one())};
}

step::Euler read(const v1::EulerAngles& euler) {
  check_count(euler.order_size(), 3, "euler.order");
  check_count(euler.angles_size(), 3, "euler.angles");
  step::Euler step{.intrinsic = euler.intrinsic()};
  for (int i = 0; i < 3; ++i) {
    step.order[i] = read_axis(euler.order(i), "euler.order");
    step.angles[i] = read(euler.angles(i));
  }
  return step;
}

step::ExplicitMatrix read(const v1::ExplicitMatrix& matrix) {
  const int count = matrix.rows_size();
  if (count != 16 && count != 12 && count != 9) {
    throw_error(Cause::kBadArgument, "matrix.rows: expected 16, 12 or 9 values, found {}", count);
  }
  return {read_matrix(matrix.rows()), matrix.projective()};
}

step::CameraMatrix read(const v1::CameraMatrix& camera) {
  check_count(camera.rows_size(), 12, "camera.rows");
  const Matrix m = read_matrix(camera.rows());
  return {{m[0], m[1], m[2]}};
}

std::vector<Step> read(const v1::Steps& message);

Step read_kind(const v1::Step& s) {
  switch (s.kind_case()) {
    case v1::Step::kTranslate: return {step::Translate{from_wire(s.translate())}};
    case v1::Step::kScale: return {step::Scale{from_wire(s.scale())}};
    case v1::Step::kRotate: return {step::Rotate{from_wire(s.rotate().axis()), read(s.rotate().angle())}};
    case v1::Step::kEuler: return {read(s.euler())};
    case v1::Step::kQuaternion:
      return {
          step::Quaternion{s.quaternion().w(), {s.quaternion().x(), s.quaternion().y(), s.quaternion().z()}}};
    case v1::Step::kMirror: return {step::Mirror{from_wire(s.mirror())}};
    case v1::Step::kShear:
      return {step::Shear{read_axis(s.shear().target(), "shear.target"),
                          read_axis(s.shear().source(), "shear.source"), s.shear().factor()}};
    case v1::Step::kMatrix: return {read(s.matrix())};
    case v1::Step::kFrame:
      return {step::Frame{{from_wire(s.frame().origin()), from_wire(s.frame().u()), from_wire(s.frame().v()),
                           from_wire(s.frame().w())},
                          s.frame().to_frame()}};
    case v1::Step::kLookAt:
      return {step::LookAt{from_wire(s.look_at().eye()), from_wire(s.look_at().target()),
                           from_wire(s.look_at().up())}};
    case v1::Step::kOrtho: return {read<step::Ortho>(s.ortho())};
    case v1::Step::kFrustum: return {read<step::Frustum>(s.frustum())};
    case v1::Step::kPerspective:
      return {step::Perspective{read(s.perspective().fovy()), s.perspective().aspect(),
                                s.perspective().near_plane(), s.perspective().far_plane(),
                                read_range(s.perspective().zero_to_one())}};
    case v1::Step::kViewport:
      return {
          step::Viewport{s.viewport().x(), s.viewport().y(), s.viewport().width(), s.viewport().height()}};
    case v1::Step::kCamera: return {read(s.camera())};
    case v1::Step::kUnits:
      return {step::Units{enum_from_wire(s.units().source(), Unit::kMile, "units.source"),
                          enum_from_wire(s.units().target(), Unit::kMile, "units.target")}};
    case v1::Step::kInverse:
      return {step::Inverse{with_error_context("inverse", [&] { return read(s.inverse()); })}};
    case v1::Step::kCenter: return {step::Center{enum_from_wire(s.center(), Middle::kCentroid, "center")}};
    case v1::Step::kFitCube: return {step::Fit{false, s.fit_cube()}};
    case v1::Step::kFitSphere: return {step::Fit{true, s.fit_sphere()}};
    case v1::Step::kGround: return {step::Ground{read_axis(s.ground(), "ground")}};
    case v1::Step::KIND_NOT_SET: break;
  }
  throw_error(Cause::kBadArgument, "kind: it is missing, or newer than this server");
}

Step read(const v1::Step& message) {
  Step step = read_kind(message);
  if (message.about_case() == v1::Step::ABOUT_NOT_SET) return step;
  Pivot* pivot = step.pivot();
  if (pivot == nullptr) throw_error(Cause::kBadArgument, "about: {} takes no fixed point", step.name());
  *pivot = message.has_about_point()
               ? Pivot(from_wire(message.about_point()))
               : Pivot(enum_from_wire(message.about_middle(), Middle::kCentroid, "about_middle"));
  return step;
}

std::vector<Step> read(const v1::Steps& message) {
  if (std::cmp_greater(message.steps_size(), kMaxSteps))
    throw_error(Cause::kBadChain, "steps: more than {}", kMaxSteps);
  std::vector<Step> steps;
  for (const v1::Step& step : message.steps()) {
    steps.push_back(with_error_context(fmt::format("steps[{}]", steps.size()), [&] { return read(step); }));
  }
  return steps;
}

// To the wire

void write(Angle angle, v1::Angle* out) {
  angle.in_radians ? out->set_radians(angle.value) : out->set_degrees(angle.value);
}

void write(const ViewVolume& volume, DepthRange depth, v1::ViewVolume* out) {
  out->set_left(volume.left);
  out->set_right(volume.right);
  out->set_bottom(volume.bottom);
  out->set_top(volume.top);
  out->set_near_plane(volume.near);
  out->set_far_plane(volume.far);
  out->set_zero_to_one(depth == DepthRange::kZeroToOne);
}

void write(const std::vector<Step>& steps, v1::Steps* out);

void write(const step::Translate& step, v1::Step* out) { to_wire(step.by, out->mutable_translate()); }

void write(const step::Scale& step, v1::Step* out) { to_wire(step.by, out->mutable_scale()); }

void write(const step::Rotate& step, v1::Step* out) {
  to_wire(step.axis, out->mutable_rotate()->mutable_axis());
  write(step.angle, out->mutable_rotate()->mutable_angle());
}

void write(const step::Euler& step, v1::Step* out) {
  v1::EulerAngles* euler = out->mutable_euler();
  for (const Axis axis : step.order) euler->add_order(enum_to_wire<v1::Axis>(axis));
  for (const Angle angle : step.angles) write(angle, euler->add_angles());
  euler->set_intrinsic(step.intrinsic);
}

void write(const step::Quaternion& step, v1::Step* out) {
  v1::Quaternion* quaternion = out->mutable_quaternion();
  quaternion->set_w(step.w);
  quaternion->set_x(step.xyz[0]);
  quaternion->set_y(step.xyz[1]);
  quaternion->set_z(step.xyz[2]);
}

void write(const step::Mirror& step, v1::Step* out) { to_wire(step.normal, out->mutable_mirror()); }

void write(const step::Shear& step, v1::Step* out) {
  out->mutable_shear()->set_target(enum_to_wire<v1::Axis>(step.target));
  out->mutable_shear()->set_source(enum_to_wire<v1::Axis>(step.source));
  out->mutable_shear()->set_factor(step.factor);
}

void write(const step::ExplicitMatrix& step, v1::Step* out) {
  for (const Vec4& row : step.rows) append(row, out->mutable_matrix()->mutable_rows());
  out->mutable_matrix()->set_projective(step.projective);
}

void write(const step::Frame& step, v1::Step* out) {
  v1::Frame* frame = out->mutable_frame();
  to_wire(step.basis.origin, frame->mutable_origin());
  to_wire(step.basis.u, frame->mutable_u());
  to_wire(step.basis.v, frame->mutable_v());
  to_wire(step.basis.w, frame->mutable_w());
  frame->set_to_frame(step.to_frame);
}

void write(const step::LookAt& step, v1::Step* out) {
  to_wire(step.eye, out->mutable_look_at()->mutable_eye());
  to_wire(step.target, out->mutable_look_at()->mutable_target());
  to_wire(step.up, out->mutable_look_at()->mutable_up());
}

void write(const step::Ortho& step, v1::Step* out) { write(step.volume, step.depth, out->mutable_ortho()); }

void write(const step::Frustum& step, v1::Step* out) {
  write(step.volume, step.depth, out->mutable_frustum());
}

void write(const step::Perspective& step, v1::Step* out) {
  v1::Perspective* perspective = out->mutable_perspective();
  write(step.fovy, perspective->mutable_fovy());
  perspective->set_aspect(step.aspect);
  perspective->set_near_plane(step.near);
  perspective->set_far_plane(step.far);
  perspective->set_zero_to_one(step.depth == DepthRange::kZeroToOne);
}

void write(const step::Viewport& step, v1::Step* out) {
  v1::Viewport* viewport = out->mutable_viewport();
  viewport->set_x(step.x);
  viewport->set_y(step.y);
  viewport->set_width(step.width);
  viewport->set_height(step.height);
}

void write(const step::CameraMatrix& step, v1::Step* out) {
  for (const Vec4& row : step.rows) append(row, out->mutable_camera()->mutable_rows());
}

void write(const step::Units& step, v1::Step* out) {
  out->mutable_units()->set_source(enum_to_wire<v1::Unit>(step.from));
  out->mutable_units()->set_target(enum_to_wire<v1::Unit>(step.to));
}

void write(const step::Inverse& step, v1::Step* out) { write(step.steps, out->mutable_inverse()); }

void write(const step::Center& step, v1::Step* out) {
  out->set_center(enum_to_wire<v1::Middle>(step.middle));
}

void write(const step::Fit& step, v1::Step* out) {
  step.sphere ? out->set_fit_sphere(step.size) : out->set_fit_cube(step.size);
}

void write(const step::Ground& step, v1::Step* out) { out->set_ground(enum_to_wire<v1::Axis>(step.axis)); }

void write(const std::vector<Step>& steps, v1::Steps* out) {
  for (const Step& step : steps) {
    v1::Step* message = out->add_steps();
    std::visit([&](const auto& typed) { write(typed, message); }, step.value);
    if (const auto* middle = std::get_if<Middle>(step.pivot()))
      message->set_about_middle(enum_to_wire<v1::Middle>(*middle));
    if (const auto* point = std::get_if<Vec3>(step.pivot())) to_wire(*point, message->mutable_about_point());
  }
}

std::string_view field_of(const v1::Chain& message) {
  if (message.has_text()) return "chain.text";
  return message.has_steps() ? "chain.steps" : "chain.composed";
}

}  // namespace

void to_wire(const Chain& chain, v1::Chain* out) { write(chain.steps(), out->mutable_steps()); }

void to_wire(const Transform& transform, v1::ComposedChain* out) {
  out->mutable_rows()->Reserve(16);
  for (const Vec4& row : transform.matrix()) append(row, out->mutable_rows());
  out->set_kind(enum_to_wire<v1::Kind>(transform.kind()));
  out->set_mirror(transform.mirrors());
  out->set_singular(transform.singular());
  if (const auto& camera = transform.camera()) {
    append(camera->depth, out->mutable_camera()->mutable_depth());
    out->mutable_camera()->set_perspective(camera->perspective);
    out->mutable_camera()->set_pixels(static_cast<v1::Pixels>(camera->pixels));
    out->mutable_camera()->set_warped(camera->warped);
    if (camera->volume) {
      v1::Volume* volume = out->mutable_camera()->mutable_volume();
      for (const Vec4& side : camera->volume->sides) append(side, volume->mutable_sides());
      volume->set_near(camera->volume->near);
      volume->set_far(camera->volume->far);
    }
  }
}

Transform from_wire(const v1::ComposedChain& message) {
  check_count(message.rows_size(), 16, "rows");
  if (!message.has_camera()) return Transform(read_matrix(message.rows()));
  const v1::Camera& camera = message.camera();
  check_count(camera.depth_size(), 4, "camera.depth");
  if (!v1::Pixels_IsValid(camera.pixels())) throw_error(Cause::kBadArgument, "camera.pixels: unknown value");
  std::optional<Volume> volume;
  if (camera.has_volume()) {
    check_count(camera.volume().sides_size(), 16, "camera.volume.sides");
    volume = {read_matrix(camera.volume().sides()), camera.volume().near(), camera.volume().far()};
  }
  return Transform(read_matrix(message.rows()),
                   Camera{{camera.depth(0), camera.depth(1), camera.depth(2), camera.depth(3)},
                          camera.perspective(),
                          static_cast<Pixels>(camera.pixels()),
                          camera.warped(),
                          volume});
}

void to_wire(const TransformOrChain& motion, v1::Chain* out) {
  if (const auto* chain = std::get_if<Chain>(&motion)) {
    to_wire(*chain, out);
  } else {
    to_wire(std::get<Transform>(motion), out->mutable_composed());
  }
}

Chain chain_from_wire(const v1::Chain& message) {
  return message.has_text() ? Chain::parse(message.text(), FileAccess::kRefuse)
                            : Chain(read(message.steps()));
}

TransformOrChain from_wire(const v1::Chain& message) {
  return with_error_context(field_of(message), [&]() -> TransformOrChain {
    if (message.has_composed()) return from_wire(message.composed());
    if (!message.has_text() && !message.has_steps()) return Transform();
    Chain chain = chain_from_wire(message);
    return chain.measures() ? TransformOrChain(std::move(chain)) : chain.compose();
  });
}

Transform compose(const v1::Chain& message, const MeasureCallback& measure) {
  const TransformOrChain motion = from_wire(message);
  if (const auto* transform = std::get_if<Transform>(&motion)) return *transform;
  return with_error_context(field_of(message), [&] { return std::get<Chain>(motion).compose(measure); });
}

}  // namespace vexform::wire

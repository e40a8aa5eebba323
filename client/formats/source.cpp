#include "vexform/client/formats/source.h"

namespace vexform::formats {
namespace {

// The extension is judged before the file is looked for.
const std::filesystem::path& of_a_format(const std::filesystem::path& path) {
  format_extension(path);
  return path;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller's outlives the use
}

bool is_about_content(const Error& error) {
  return error.cause() == Cause::kBadData || error.cause() == Cause::kOverflow ||
         error.cause() == Cause::kPrecisionLost;
}

}  // namespace

Source::Source(Engine& engine, const std::filesystem::path& path, const FileOptions& options)
    : engine_(engine), options_(options), file_(of_a_format(path)) {
  const ReadOptions& read = options.read;
  if (read.keep_zeros && read.move_zeros)
    throw_error(Cause::kBadArgument, "give only one of --keep-zeros and --move-zeros");
  add_file_name_to_errors([&] {
    document_ = open_document(file_, read);
    if (read.keep_zeros) check_is_cloud("--keep-zeros");
  });
  const Description description = document_->describe();
  if (read.keep_zeros) {
    // Integer positions need another point, which detection finds.
    zero_policy_ = is_integer(description.positions.type) ? ZeroPolicy::kDetect : ZeroPolicy::kKeep;
  } else if (!read.move_zeros && description.is_scan_format && description.references.empty()) {
    zero_policy_ = ZeroPolicy::kDetect;
  }
}

void Source::add_file_name_to_errors(const std::function<void()>& body) const {
  try {
    body();
  } catch (const Error& error) {
    if (!is_about_content(error)) throw;
    file_.check_unchanged();  // A concurrent write makes a valid file look malformed.
    throw_error(error.cause(), "{}: {}", replace_control_characters(file_.path().string()), error.what());
  }
}

void Source::run_void_operation(const std::function<void()>& body) const {
  add_file_name_to_errors([&] {
    try {
      run_detecting_no_returns(body);
    } catch (const NoReturnsDetected& detected) {
      zero_policy_ = ZeroPolicy::kKeep;
      other_point_ = detected.other_point;
      body();
    }
  });
  file_.check_unchanged();
}

void Source::run_detecting_no_returns(const std::function<void()>& body) const {
  const auto has_undecided_zeros = [&] {
    return zero_policy_ == ZeroPolicy::kDetect && zero_counter_ && zero_counter_->count() > 0;
  };
  try {
    body();
  } catch (const Error& error) {
    // The first few no-returns may have caused the error, before there were enough to detect them.
    if (is_about_content(error) && has_undecided_zeros()) (void)measure({}, Centroid::kSkip, true);
    throw;
  }
  if (options_.read.keep_zeros && has_undecided_zeros())
    throw_error(Cause::kBadData, "every point is at 0, 0, 0, so --keep-zeros leaves nothing to transform");
}

void Source::check_is_cloud(std::string_view what) const {
  if (const std::string references = document_->describe().references; !references.empty())
    throw_error(Cause::kBadData, "{} is for point clouds, and {} refer to its vertices", what, references);
}

Pass::Setup Source::setup(const Transform& transform, std::string_view stage) const {
  zero_counter_ =
      std::make_shared<ZeroCounter>(options_.read.keep_zeros ? 1 : kMinNoReturnCount, other_point_);
  Pass::Setup setup{.engine = engine_,
                    .input = file_,
                    .transform = transform,
                    .version1_fields_only = options_.read.version1_fields_only,
                    .zero_policy = zero_policy_,
                    .zero_counter = zero_counter_,
                    .most_threads = options_.threads,
                    .stop = options_.stop};
  if (options_.on_progress) {
    setup.on_progress = [this, stage](std::uint64_t bytes) {
      options_.on_progress(stage, static_cast<double>(bytes) / static_cast<double>(file_.size()));
    };
  }
  return setup;
}

void Source::read(Pass::Setup setup) const {
  Pass pass(std::move(setup));
  document_->walk(pass);
}

Measurement Source::measure(const Transform& transform, Centroid centroid, bool positions_only) const {
  Measurement total;
  Pass::Setup reading = setup(transform, "measuring");
  reading.positions_only = positions_only;
  reading.on_vertices = measuring(engine_, transform, centroid, total, options_.stop);
  read(std::move(reading));
  total.non_finite -= get_no_return_count();
  return total;
}

Transform Source::resolve(const Chain& chain) const {
  return chain.compose(
      [&](const Transform& so_far, Centroid centroid) { return measure(so_far, centroid, true); });
}

Selection Source::select(const Transform& transform, const Region& region) const {
  check_is_cloud("culling");
  std::mutex mutex;
  Selection selection;
  Pass::Setup culling = setup(transform, "culling");
  culling.positions_only = true;
  const ExecutionContext context = culling.make_context();
  culling.on_vertices = [&](const Vertices& some) {
    const Layout& layout = some.layout;
    Chunk chunk = some.chunk;
    // Whole records are borrowed where they lie. Of columns, only the positions are gathered.
    const bool whole = layout.input_strides().size() == 1 && layout.supports_in_place();
    const Layout taken = whole ? layout : positions_alone(layout, chunk);
    const std::vector<std::uint64_t> inside =
        engine_.borrow(taken, chunk, {}, context)->indices_in(transform, region, context);
    const std::scoped_lock lock(mutex);
    selection.add(some.first, inside);
    return InOrder();
  };
  read(std::move(culling));
  selection.seal();
  return selection;
}

std::vector<std::uint32_t> keep_arrays_of(std::span<Attribute> attributes, const Layout& layout,
                                          Chunk& chunk) {
  const auto inputs = chunk.inputs;
  std::vector<std::uint16_t> kept;
  std::vector<std::uint32_t> strides;
  for (Attribute& attribute : attributes) {
    for (FieldLocation& place : std::span(attribute.input.locations).first(attribute.components())) {
      if (!std::ranges::contains(kept, place.array)) {
        chunk.inputs[kept.size()] = inputs[place.array];
        kept.push_back(place.array);
        strides.push_back(layout.input_strides()[place.array]);
      }
      place.array = std::ranges::find(kept, place.array) - kept.begin();
    }
  }
  return strides;
}

Layout positions_alone(const Layout& layout, Chunk& chunk) {
  Attribute position = *layout.position();
  const std::vector<std::uint32_t> strides = keep_arrays_of({&position, 1}, layout, chunk);
  position.output = position.input;
  return {strides, strides, {position}};
}

}  // namespace vexform::formats

#include "vexform/client/formats/files.h"

#include "vexform/client/formats/source.h"
#include "vexform/client/formats/target.h"
#include "vexform/client/formats/writer.h"

namespace vexform::formats {
namespace {

void add_notes(const ApplyOptions& options, bool converts, Applied& applied) {
  if (const std::uint64_t count = applied.report.tally.non_finite; count > 0)
    applied.notes.push_back(
        fmt::format("{} vertices hold NaN or infinity, and were left as they are", count));
  if (applied.no_return_count > 0 && !options.read.keep_zeros)
    applied.notes.push_back(describe_no_returns(applied.no_return_count) + "; --move-zeros transforms them");
  if (applied.transform.mirrors() && applied.input.faces > 0)
    applied.notes.emplace_back("the chain mirrors, so the geometry has changed handedness");
  if (applied.transform.singular())
    applied.notes.emplace_back("the chain is singular: it has flattened the geometry");
  if (options.read.crs.choice == Crs::kReplace && (converts || !applied.input.crs))
    applied.notes.emplace_back("--crs was not stored: only LAS and LAZ hold a coordinate system");
}

Applied apply(Engine& engine, const std::function<Transform(const Source&)>& resolve,
              const std::filesystem::path& input, const std::filesystem::path& output,
              const ApplyOptions& options) {
  const bool converts = needs_conversion(input, output);
  if (converts) make_target(output);  // Its extension is judged before any file is looked for.
  const Source source(engine, input, options);
  const bool owns_output = options.get_file_usage && options.get_file_usage(output) == FileUsage::kThisOutput;
  OutputFile file(output, owns_output ? Existing::kReplace : options.existing, source.file().stamp().mode);
  const auto resolve_directory = [&](const std::filesystem::path& path) {
    return options.has_canonical_directories
               ? path
               : weakly_canonical(absolute(path).parent_path()) / path.filename();
  };
  SideFiles sides(resolve_directory(input), resolve_directory(output), file, options.reach, options.existing,
                  options.get_file_usage, options.shared_libraries);
  bool is_retry = false;
  Applied applied = source.run_operation([&] {
    if (std::exchange(is_retry, true)) file.restart();
    const Transform transform = resolve(source);
    const std::optional kept =
        options.cull ? std::optional(source.select(transform, *options.cull)) : std::nullopt;
    Applied written =
        write_output({source, transform, file, sides, options, kept ? &*kept : nullptr, converts});
    if (kept) written.culled = written.input.vertices - kept->count();
    if (kept && kept->count() == 0 && written.culled > 0)
      written.notes.emplace_back("every vertex was culled");
    return written;
  });
  applied.no_return_count = source.get_no_return_count();
  add_notes(options, converts, applied);
  applied.read = sides.read();
  applied.read[sides.input_folder() / input.filename()] = source.file().stamp().strict();
  applied.written = sides.written();
  applied.shared_libraries = sides.shared_library_paths();
  applied.written[sides.output()] = file.seal();
  const bool replaces_output = !options.before_commit || options.before_commit(applied, file.temporary());
  file.lock_target();
  source.file().check_unchanged();
  sides.check_unchanged();
  sides.commit();
  if (replaces_output && !file.commit())
    applied.notes.emplace_back("the output was replaced, but its directory could not be synced to the disk");
  return applied;
}

}  // namespace

std::string describe_no_returns(std::uint64_t count) {
  return fmt::format("{} points at 0, 0, 0 are no-returns, which stay there and count in no bounds", count);
}

Applied apply_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                   const std::filesystem::path& output, const ApplyOptions& options) {
  Applied applied =
      apply(engine, [&](const Source& source) { return source.resolve(chain); }, input, output, options);
  if (chain.steps().empty()) applied.notes.emplace_back("the chain is empty, so nothing has moved");
  return applied;
}

Applied apply_file(Engine& engine, const Transform& transform, const std::filesystem::path& input,
                   const std::filesystem::path& output, const ApplyOptions& options) {
  return apply(engine, [&](const Source& /*source*/) { return transform; }, input, output, options);
}

Surveyed survey_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                     const FileOptions& options) {
  const Source source(engine, input, options);
  return source.run_operation([&] {
    const Transform transform = source.resolve(chain);
    const Measurement measurement = source.measure(transform, Centroid::kCompute, false);
    return Surveyed{source.document().describe(), transform, measurement, source.get_no_return_count()};
  });
}

Measurement measure_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                         Centroid centroid, const FileOptions& options) {
  const Source source(engine, input, options);
  return source.run_operation([&] { return source.measure(source.resolve(chain), centroid, true); });
}

Transform resolve_on_file(Engine& engine, const Chain& chain, const std::filesystem::path& input,
                          const FileOptions& options) {
  const Source source(engine, input, options);
  return source.run_operation([&] { return source.resolve(chain); });
}

}  // namespace vexform::formats

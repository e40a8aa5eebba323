#include "vexform/client/cli/commands.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "vexform/client/cli/arguments.h"
#include "vexform/client/cli/wording.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"
#include "vexform/kernels/backends.h"

namespace vexform::cli {
namespace {

void print_status(Session& session, const std::string& server, const Capabilities& can) {
  Json json = formats::json_of(can);
  json["server"] = server.empty() ? Json() : Json(server);
  std::string text =
      fmt::format("vexform {}, {}\nbackends (default: {})\n", replace_control_characters(can.version),
                  server.empty() ? "embedded" : "server at " + replace_control_characters(server),
                  name_of(can.default_backend));
  for (const BackendStatus& backend : can.backends) {
    text +=
        fmt::format("  {:<16} {}{}\n", name_of(backend.backend),
                    backend.available ? "" : "not available: ", replace_control_characters(backend.detail));
  }
  text += "limits\n";
  for (const auto& [name, value] : can.limits) {
    text += fmt::format("  {:<16} {}\n", name, value);
  }
  session.print(json, text);
}

}  // namespace

void apply(Session& session, ApplyArguments arguments) {
  const Chain chain = read_chain(arguments.chains);
  session.attach(arguments.options);
  arguments.options.cull = arguments.cull.region_if_any();
  Engine& engine = session.engine();
  const Stopwatch stopwatch;
  const formats::Applied applied =
      apply_file(engine, chain, arguments.input, arguments.output, arguments.options);
  const double seconds = stopwatch.seconds();

  const Report& report = applied.report;
  const std::string& server = session.options().server;
  for (const std::string& note : applied.notes) session.note(note);
  Json json = {{"input", arguments.input}, {"output", arguments.output}};
  json.update(formats::json_of(applied));
  json["server"] = server.empty() ? Json() : Json(server);
  json["seconds"]["total"] = seconds;
  session.print(
      json,
      fmt::format(
          "{}: {}{} in {:.3f} s, {:.1f} M vertices/s on {}\n", replace_control_characters(arguments.output),
          arguments.cull.asked ? fmt::format("kept {} of ", applied.input.vertices - applied.culled) : "",
          count_of(applied.input), seconds, static_cast<double>(applied.input.vertices) / seconds / 1e6,
          session.where(report.backend)),
      true);
}

void info(Session& session, InfoArguments arguments) {
  const Chain chain = read_chain(arguments.chains);
  session.attach(arguments.options);
  const formats::Surveyed surveyed = survey_file(session.engine(), chain, arguments.input, arguments.options);
  const auto& [file, transform, measurement, no_return_count] = surveyed;
  if (no_return_count > 0) session.note(formats::describe_no_returns(no_return_count));
  const bool any = measurement.points > 0;
  std::string text =
      fmt::format("format      {}\nvertices    {}, {}\nfaces       {}\nproperties  {}\n", file.format,
                  file.vertices, name_of(file.positions.type), file.faces,
                  replace_control_characters(fmt::format("{}", fmt::join(file.properties, " "))));
  if (file.positions.scaled())
    text += fmt::format("scale       {}\noffset      {}\n", text_of(file.positions.scale),
                        text_of(file.positions.bias));
  if (file.crs) text += fmt::format("crs         {}\n", replace_control_characters(*file.crs));
  if (any) {
    text += fmt::format("min         {}\nmax         {}\ncentroid    {}\n", text_of(measurement.bounds.min),
                        text_of(measurement.bounds.max), text_of(measurement.centroid()));
  }
  if (file.vertices > 0) text += fmt::format("measured on {}\n", name_of(measurement.backend));
  if (measurement.non_finite > 0) text += fmt::format("not finite  {}\n", measurement.non_finite);
  if (measurement.no_image > 0) text += fmt::format("no image    {}\n", measurement.no_image);
  session.print(formats::json_of(surveyed), text);
}

void matrix(Session& session, MatrixArguments arguments) {
  const Chain chain = read_chain({fmt::format("{}", fmt::join(arguments.words, " "))});
  session.attach(arguments.options);
  Transform transform;
  if (arguments.geometry) {
    transform = resolve_on_file(session.engine(), chain, *arguments.geometry, arguments.options);
  } else if (chain.measures()) {
    throw_error(Cause::kBadChain, "the chain measures the geometry; name a file to measure with --on FILE");
  } else {
    transform = session.server() != nullptr ? session.server()->compose(chain) : chain.compose();
  }
  session.print(formats::json_of(transform), text_of(transform));
}

void generate(Session& session, GenerateArguments arguments) {
  session.attach(arguments.options);
  const formats::Description file = generate_file(arguments.output, arguments.options);
  session.print({{"output", arguments.output}, {"vertices", file.vertices}, {"faces", file.faces}},
                fmt::format("{}: {}\n", replace_control_characters(arguments.output), count_of(file)), true);
}

void status(Session& session) {
  if (session.options().server.empty()) {
    print_status(session, "", local_capabilities());
    return;
  }
  std::vector<std::string> failures;
  for (const std::string& server : split_addresses(session.options().server)) {
    try {
      print_status(session, server, RemoteEngine(server, session.remote_options()).capabilities());
    } catch (const Error& error) {
      if (error.cause() != Cause::kUnavailable) throw;
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) throw_error(Cause::kUnavailable, "{}", fmt::join(failures, "; "));
}

}  // namespace vexform::cli

#include <nlohmann/json.hpp>

#include "vexform/client/cli/arguments.h"
#include "vexform/client/cli/commands.h"
#include "vexform/client/cli/wording.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::cli {

void depth(Session& session, DepthArguments arguments) {
  const Chain chain = read_chain(arguments.chains);
  session.attach(arguments.options);
  Engine& engine = session.engine();
  const Stopwatch stopwatch;
  const pictures::Drawn drawn =
      depth_file(engine, chain, arguments.input, arguments.output, arguments.options);
  const double seconds = stopwatch.seconds();

  const bool any = drawn.covered > 0;
  const auto [width, height] = arguments.options.size;
  if (!any)
    session.note(
        "the image is empty: the camera sees none of the geometry. pinhole looks down +z, camera to where "
        "its third row is positive, and the others down -z");
  session.print(
      {{"input", arguments.input},
       {"output", arguments.output},
       {"vertices", drawn.input.vertices},
       {"triangles", drawn.triangles},
       {"width", width},
       {"height", height},
       {"covered", drawn.covered},
       {"nearest", any ? Json(drawn.nearest) : Json()},
       {"farthest", any ? Json(drawn.farthest) : Json()},
       {"backend", name_of(drawn.backend)},
       {"seconds", seconds}},
      fmt::format("{}: {} of {}x{} pixels covered{}, from {} in {:.3f} s on {}\n",
                  replace_control_characters(arguments.output), drawn.covered, width, height,
                  any ? fmt::format(" at depths {:.6g} to {:.6g}", drawn.nearest, drawn.farthest) : "",
                  drawn.triangles > 0 ? fmt::format("{} triangles", drawn.triangles)
                                      : fmt::format("{} points", drawn.input.vertices),
                  seconds, session.where(drawn.backend)),
      true);
}

void preview(Session& session, PreviewArguments arguments) {
  const Chain chain = read_chain(arguments.chains);
  session.attach(arguments.options);
  const pictures::Previewed previewed =
      preview_file(session.engine(), chain, arguments.input, arguments.output, arguments.options);
  Json json = {{"input", arguments.input},
               {"output", arguments.output},
               {"vertices", previewed.input.vertices},
               {"faces", previewed.input.faces},
               {"backend", name_of(previewed.backend)}};
  for (std::size_t i = 0; i < previewed.panels.size(); ++i) {
    const pictures::Panel& panel = previewed.panels[i];
    json[i == 0 ? "before" : "after"] = {{"bounds", formats::json_of(panel.bounds)}, {"backs", panel.backs}};
    if (panel.no_image > 0)
      session.note(fmt::format("{} vertices have no image, and are not drawn", panel.no_image));
  }
  if (previewed.panels.back().backs > 0.9)
    session.note("nearly all that shows is the backs of faces: the mesh may be inside out");
  session.print(json,
                fmt::format("{}: {} on {}\n", replace_control_characters(arguments.output),
                            count_of(previewed.input), session.where(previewed.backend)),
                true);
}

}  // namespace vexform::cli

// Any file with the extension in VEXFORM_FUZZ_FORMAT is either refused with an Error, or gives an output that
// can be read, with as many vertices and faces.

#include <cstdlib>

#include "../assertions.h"
#include "vexform/client/formats/files.h"
#include "vexform/client/formats/model.h"
#include "vexform/kernels/reference/reference_engine.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace vexform;
  static const vexform::testing::TemporaryDirectory kFolder;
  static const std::string kExtension = std::getenv("VEXFORM_FUZZ_FORMAT");
  static const Chain kChain = Chain::parse("scale 1 -2 3 | rotate z 30 | translate 1 2 3");
  static ReferenceEngine engine;
  const auto input = kFolder.path() / ("in" + kExtension);
  const auto output = kFolder.path() / ("out" + kExtension);
  const auto converted = kFolder.path() / (size % 3 == 0 ? "converted.obj" : "converted.ply");
  for (const auto& path : {input, output, converted}) std::filesystem::remove(path);
  kFolder.write(input.filename().string(), {data, size});
  formats::Description before;
  try {
    before = formats::survey_file(engine, {}, input).description;
    if (before.vertices + before.faces > 100'000)
      return 0;  // Instances can make it so, and that is only slow.
    formats::read_model(engine, input, Primitive::kAuto);
    formats::ApplyOptions options;
    options.read.bake = size % 2 == 0;
    formats::apply_file(engine, kChain, input, output, options);
    formats::apply_file(engine, kChain, input, converted);
  } catch (const Error&) {
    return 0;
  }
  // A raw scan has no header, and its moved numbers may no longer show its columns.
  formats::FileOptions reading;
  if (kExtension == ".bin") reading.read.columns = before.properties;
  const formats::Description after = formats::survey_file(engine, {}, output, reading).description;
  // Baking parts primitives that shared their vertices, and lengthens strips.
  if (kExtension == ".gltf" ? after.faces < before.faces
                            : after.vertices != before.vertices || after.faces != before.faces)
    std::abort();
  return 0;
}

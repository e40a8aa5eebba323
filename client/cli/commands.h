#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vexform/client/batch/batch.h"
#include "vexform/client/bench/limits.h"
#include "vexform/client/cli/session.h"
#include "vexform/client/formats/generate.h"
#include "vexform/client/pictures/depth.h"
#include "vexform/client/pictures/preview.h"

// What each subcommand does, apart from the parsing of its arguments.

namespace vexform::cli {

template <class Options>
struct FileToFile {
  std::string input;
  std::string output;
  std::vector<std::string> chains;
  Options options;
};

struct Culling {
  bool asked = false;
  Region region;

  [[nodiscard]] std::optional<Region> region_if_any() const {
    return asked ? std::optional(Region::box_or_view(region.box, region.image)) : std::nullopt;
  }
};

struct ApplyArguments : FileToFile<formats::ApplyOptions> {
  Culling cull;
};

struct BatchArguments : FileToFile<batch::Options> {
  Culling cull;
};

using DepthArguments = FileToFile<pictures::DepthOptions>;
using PreviewArguments = FileToFile<pictures::PreviewOptions>;

struct InfoArguments {
  std::string input;
  std::vector<std::string> chains;
  formats::FileOptions options;
};

struct MatrixArguments {
  std::vector<std::string> words;
  std::optional<std::string> geometry;
  formats::FileOptions options;
};

struct GenerateArguments {
  std::string output;
  formats::GenerateOptions options;
};

struct BenchArguments {
  std::vector<std::uint64_t> points = {1000, 100'000, 10'000'000};
  std::vector<std::size_t> layouts = {0};  ///< In bench::named_layouts().
  std::vector<Backend> backends;
  std::vector<bench::Residence> residences;
  std::vector<std::size_t> concurrency = {1};
  Arithmetic arithmetic = Arithmetic::kFloat64;
  double seconds = 0.5;
  std::optional<std::string> chart;
  formats::Existing existing = formats::Existing::kRefuse;
};

void apply(Session& session, ApplyArguments arguments);
void apply_to_folder(Session& session, BatchArguments arguments);
void depth(Session& session, DepthArguments arguments);
void preview(Session& session, PreviewArguments arguments);
void info(Session& session, InfoArguments arguments);
void matrix(Session& session, MatrixArguments arguments);
void generate(Session& session, GenerateArguments arguments);
void benchmark(Session& session, const BenchArguments& arguments);
void status(Session& session);

}  // namespace vexform::cli

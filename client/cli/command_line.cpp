#include "vexform/client/cli/command_line.h"

#include <CLI/CLI.hpp>

#include <iostream>
#include <map>

#include "vexform/client/bench/workload.h"
#include "vexform/client/cli/arguments.h"
#include "vexform/client/cli/commands.h"
#include "vexform/client/cli/completion.h"
#include "vexform/client/cli/help.h"
#include "vexform/client/formats/naming.h"
#include "vexform/core/error.h"
#include "vexform/core/process.h"
#include "vexform/core/string_utils.h"

namespace vexform::cli {
namespace {

template <class Enum>
Enum named(const std::vector<std::string>& names, const std::string& word) {
  return static_cast<Enum>(std::ranges::find(names, lower_case(word)) - names.begin());
}

// An option whose value is one of `names`, which are in the order of the enum.
template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Enum& value,
                        const std::vector<std::string>& names, const std::string& description) {
  const auto choose = [&value, names](const std::string& word) { value = named<Enum>(names, word); };
  return app.add_option_function<std::string>(name, choose, description)
      ->check(CLI::IsMember(names, CLI::ignore_case))
      ->type_name("NAME");
}

// The same for a list of them, parted by commas.
template <class Enum>
void add_choices(CLI::App& app, const std::string& name, std::vector<Enum>& values,
                 const std::vector<std::string>& names, const std::string& description) {
  const auto choose = [&values, names](const std::vector<std::string>& words) {
    values.clear();
    for (const std::string& word : words) values.push_back(named<Enum>(names, word));
  };
  app.add_option_function<std::vector<std::string>>(name, choose, description)
      ->delimiter(',')
      ->check(CLI::IsMember(names, CLI::ignore_case))
      ->type_name("NAMES");
}

CLI::Option* add_file(CLI::App& app, const char* name, std::filesystem::path& path, const char* description) {
  return app.add_option(name, path, description)->type_name("FILE")->check(validate_file_option);
}

void add_credentials(CLI::App& app, SharedOptions& options) {
  const std::string group = "Options for a server";
  app.add_flag("--tls", options.tls, "Use TLS, and trust the system's authorities; or set VEXFORM_TLS")
      ->group(group);
  const auto add_secret = [&](const char* name, std::filesystem::path& path, const char* description) {
    add_file(app, name, path, description)->group(group);
  };
  add_secret("--tls-ca", options.tls_files.authority,
             "Use TLS, and trust this authority alone; or set VEXFORM_TLS_CA");
  add_secret("--tls-cert", options.tls_files.certificate,
             "This client's certificate, for mutual TLS; or set VEXFORM_TLS_CERT");
  add_secret("--tls-key", options.tls_files.key, "Its key; or set VEXFORM_TLS_KEY");
  add_secret("--token-file", options.token_file,
             "A bearer token; or set VEXFORM_TOKEN_FILE or VEXFORM_TOKEN");
}

void add_shared(CLI::App& app, SharedOptions& options) {
  const std::string group = "Shared options";
  app.add_option("--server", options.server,
                 "Use the server at host:port or unix:PATH, or any of several parted by commas")
      ->envname("VEXFORM_SERVER")
      ->type_name("ADDRESS")
      ->group(group);
  add_choice(app, "--backend", options.backend, {kBackendNames.begin(), kBackendNames.end()},
             "What computes; auto by default")
      ->group(group);
  app.add_flag_callback(
         "--no-shared-memory", [&options] { options.share_memory = false; },
         "Send records over a unix socket, not through memory that the server maps")
      ->group(group);
  app.add_flag("--verify", options.verify, "Compare every result with the reference engine's")->group(group);
  app.add_flag("--json", options.json, "Print the result as JSON")->group(group);
  app.add_flag("-q,--quiet", options.quiet, "Print no progress, notes or summary")->group(group);
}

CLI::Option* add_chains(CLI::App& app, std::vector<std::string>& chains, const std::string& description) {
  return app.add_option("-t,--transform", chains, description)->type_name("CHAIN")->allow_extra_args(false);
}

void add_columns(CLI::App& app, formats::ReadOptions& options) {
  const auto name = [&options](const std::string& list) { options.columns = formats::column_names(list); };
  app.add_option_function<std::string>("--columns", name,
                                       "Names for the columns of NPY, .bin or text, such as x,y,z,intensity")
      ->type_name("NAMES");
}

void add_arithmetic(CLI::App& app, Arithmetic& arithmetic) {
  add_choice(app, "--arithmetic", arithmetic, {kArithmeticNames.begin(), kArithmeticNames.end()},
             "The type in which float32 data is computed; float64 by default, which rounds once");
}

void add_zero_flags(CLI::App& app, formats::ReadOptions& options) {
  app.add_flag("--keep-zeros", options.keep_zeros,
               "Points at 0,0,0 are no-returns, and stay there, even if a scan has under 16");
  app.add_flag("--move-zeros", options.move_zeros,
               "Points at 0,0,0 are ordinary points, even if a scan has 16 or more");
}

void add_force(CLI::App& app, formats::Existing& existing) {
  app.add_flag_callback(
      "-f,--force", [&existing] { existing = formats::Existing::kReplace; },
      "Replace the output if it exists");
}

// An option whose text goes to `read`.
CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& type,
                      const std::function<void(const std::string&)>& read, const std::string& description) {
  return app.add_option_function<std::string>(name, read, description)->type_name(type);
}

// Returns the option for the chain.
template <class Options>
CLI::Option* add_files(CLI::App& app, FileToFile<Options>& arguments, const std::string& output,
                       const std::string& input = "A mesh or a point cloud") {
  app.add_option("input", arguments.input, input)->required()->type_name("");
  app.add_option("output", arguments.output, output)->required()->type_name("");
  CLI::Option* chains =
      add_chains(app, arguments.chains, "A chain, or @FILE to read one; repeat to join several");
  add_force(app, arguments.options.existing);
  add_columns(app, arguments.options.read);
  add_zero_flags(app, arguments.options.read);
  return chains;
}

void add_points(CLI::App& app, Primitive& primitive) {
  app.add_flag_callback(
      "--points", [&primitive] { primitive = Primitive::kPoints; }, "Draw a mesh's vertices, not its faces");
}

// What apply and batch have in common.
void add_writing(CLI::App& app, formats::ApplyOptions& options, Culling& culling) {
  add_choice(app, "--precision", options.precision,
             {formats::kPrecisionNames.begin(), formats::kPrecisionNames.end()},
             "auto widens positions to float64 if precision would be lost; keep never does, double always");
  app.add_flag("--bake", options.read.bake, "glTF: transform the vertices, and not by new root nodes");
  add_text(
      app, "--crs", "keep|drop|FILE.wkt",
      [&options](const std::string& text) { options.read.crs = formats::Crs::named(text); },
      "LAS: what becomes of the coordinate system; by default it stays only under a small correction");
  add_choice(app, "--viewpoint", options.read.move_viewpoint,
             {formats::kViewpointNames.begin(), formats::kViewpointNames.end()},
             "PCD: whether VIEWPOINT moves with the points; keep by default");
  app.add_flag("--divide", options.divide, "Divide homogeneous (xyzw) results by w");
  add_arithmetic(app, options.arithmetic);
  CLI::Option* cull =
      app.add_flag("--cull", culling.asked,
                   "Keep only the points of a cloud that the chain's camera sees, or that end in --box");
  Region& region = culling.region;
  add_text(
      app, "--box", "MIN,MAX", [&region](const std::string& text) { region.box = read_box(text); },
      "For --cull: six numbers, in the output's coordinates")
      ->needs(cull);
  add_text(
      app, "--size", "WxH", [&region](const std::string& text) { region.image = read_size(text); },
      "For --cull: keep only what lands in an image of this size")
      ->needs(cull);
}

void add_apply(CLI::App& app, ApplyArguments& arguments) {
  add_files(app, arguments,
            fmt::format("A file of the same format, or one of {} to convert to; LAS and LAZ are one",
                        formats::target_extensions()))
      ->required();
  add_writing(app, arguments.options, arguments.cull);
}

void add_batch(CLI::App& app, BatchArguments& arguments) {
  batch::Options& options = arguments.options;
  add_files(app, arguments, "A folder, which is made if need be", "A folder of meshes and point clouds");
  const auto add_globs = [&](const char* name, std::vector<std::string>& globs, const char* description) {
    app.add_option(name, globs, description)->type_name("GLOB")->allow_extra_args(false);
  };
  add_globs("--include,--glob", options.globs.include, "Only the files that match; it may repeat");
  add_globs("--exclude", options.globs.exclude, "Not the files or folders that match; it may repeat");
  add_text(
      app, "--to", "EXTENSION", [&options](const std::string& text) { options.extension = text; },
      fmt::format("Convert to one of {}, or between .las and .laz", formats::target_extensions()));
  app.add_flag("--together", options.together, "Measuring steps see the whole set, and not each file");
  add_file(app, "--manifest", options.own.manifest,
           "A chain for each file, in CSV or JSON Lines; -t follows it");
  add_file(app, "--poses", options.own.poses,
           "A pose for each file, as KITTI or TUM has them; -t follows it");
  add_text(
      app, "--pose-columns", "NAMES",
      [&options](const std::string& text) { options.own.pose_columns = formats::column_names(text); },
      "The order of the numbers of a pose, such as time,x,y,z,qw,qx,qy,qz");
  add_file(app, "--calibration", options.own.calibration,
           "KITTI's calib.txt, since its poses are the camera's");
  app.add_flag("--scanner-poses", options.own.scanner_poses, "The poses are the scanner's already");
  app.add_flag("--undo", options.own.undo, "Take each file back, by the report in the input folder");
  app.add_flag("-n,--dry-run", options.dry_run, "List what would be done, and write nothing");
  add_writing(app, options, arguments.cull);
}

void add_depth(CLI::App& app, DepthArguments& arguments) {
  pictures::DepthOptions& options = arguments.options;
  add_files(app, arguments, "A float32 .npy, or a 16-bit .png")->required();
  add_text(
      app, "--size", "WxH", [&options](const std::string& text) { options.size = read_size(text); },
      "Of the image, in pixels")
      ->required();
  add_text(
      app, "--empty", "VALUE",
      [&options](const std::string& text) { options.empty = read_number("--empty", text); },
      "What a pixel that shows nothing holds; 0 by default, or nan if the camera can see a depth of 0");
  add_text(
      app, "--depth-scale", "FACTOR",
      [&options](const std::string& text) { options.scale = read_number("--depth-scale", text); },
      "A PNG holds depths times this; 1000 by default");
  add_text(
      app, "--index", "FILE", [&options](const std::string& text) { options.index = text; },
      "Also write the number of each pixel's point or face, or -1, as .npy");
  add_points(app, options.primitive);
}

void add_preview(CLI::App& app, PreviewArguments& arguments) {
  add_files(app, arguments, "A .png file");
  add_choice(app, "--up", arguments.options.up, {"x", "y", "z"},
             "The axis that points up in the picture; z by default");
  add_points(app, arguments.options.primitive);
}

void add_info(CLI::App& app, InfoArguments& arguments) {
  app.add_option("file", arguments.input, "A mesh or a point cloud")->required()->type_name("");
  add_chains(app, arguments.chains, "Measure the vertices as this chain would leave them");
  add_columns(app, arguments.options.read);
  add_zero_flags(app, arguments.options.read);
}

void add_matrix(CLI::App& app, MatrixArguments& arguments) {
  app.add_option("chain", arguments.words, "A chain, or @FILE to read one")->required()->type_name("");
  app.add_option("--on", arguments.geometry, "The file that center, fit and ground measure")
      ->type_name("FILE");
  add_columns(app, arguments.options.read);
}

void add_generate(CLI::App& app, GenerateArguments& arguments) {
  formats::GenerateOptions& options = arguments.options;
  add_choice(app, "shape", options.figure, {"sphere", "cloud"}, "What to make")->required();
  app.add_option("output", arguments.output, "A .ply or .npy file")->required()->type_name("");
  app.add_option_function<std::string>(
         "-n,--vertices",
         [&options](const std::string& text) { options.vertices = read_count("--vertices", text); },
         "How many, such as 2M; 1M by default")
      ->type_name("COUNT");
  app.add_flag("--normals", options.normals, "Give a cloud normals");
  app.add_flag("--colors", options.colors, "Give a cloud colours");
  app.add_flag("--ascii", options.ascii, "Write ASCII PLY");
  app.add_option("--seed", options.seed, "For a cloud; 1 by default");
  add_force(app, options.existing);
}

void add_bench(CLI::App& app, BenchArguments& arguments) {
  const auto read_points = [&arguments](const std::vector<std::string>& words) {
    arguments.points.clear();
    for (const std::string& word : words) arguments.points.push_back(read_count("--points", word));
    if (std::ranges::contains(arguments.points, 0))
      throw_error(Cause::kBadArgument,
                  "--points: a call needs 1 or more. Commas part the counts, so a million is 1M");
  };
  app.add_option_function<std::vector<std::string>>("--points", read_points,
                                                    "In each call; 1k,100k,10M by default")
      ->delimiter(',')
      ->type_name("COUNTS");
  std::vector<std::string> layouts;
  for (const bench::NamedLayout& one : bench::named_layouts()) layouts.emplace_back(one.name);
  add_choices(app, "--layouts", arguments.layouts, layouts, "xyz by default");
  add_choices(app, "--backends", arguments.backends, {kBackendNames.begin(), kBackendNames.end()},
              "That of --backend by default");
  add_choices(app, "--memory", arguments.residences,
              {bench::kResidenceNames.begin(), bench::kResidenceNames.end()},
              "Where the records lie; by default host, and pinned or shared where the engine has it");
  app.add_option("--concurrency", arguments.concurrency, "Threads that call at once; 1 by default")
      ->delimiter(',')
      ->check(CLI::Range(1, 1024))
      ->type_name("COUNTS");
  add_arithmetic(app, arguments.arithmetic);
  const auto read_seconds = [&arguments](const std::string& text) {
    arguments.seconds = read_number("--seconds", text);
    if (!(arguments.seconds >= 0 && arguments.seconds <= 3600))
      throw_error(Cause::kBadArgument, "--seconds: it must be from 0 to 3600");
  };
  add_text(app, "--seconds", "SECONDS", read_seconds,
           "For each row, and as long for its limit; 0.5 by default");
  app.add_option("--svg", arguments.chart, "Also draw a chart")->type_name("FILE");
  add_force(app, arguments.existing);
}

}  // namespace

int run_command_line(std::span<const char* const> arguments, const Host& host) {
  CLI::App app("Applies chains of transforms to meshes and point clouds, here or on a vexform-server.",
               "vexform");
  app.footer(std::string(help::kMain));
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(0, 1);
  SharedOptions shared;
  add_shared(app, shared);
  add_credentials(app, shared);

  std::map<const CLI::App*, std::function<void(Session&)>> actions;
  const auto command = [&](const char* name, const char* summary, std::string_view examples,
                           std::function<void(Session&)> action) -> CLI::App& {
    CLI::App* subcommand = app.add_subcommand(name, summary)
                               ->fallthrough()
                               ->footer(std::string(examples) + std::string(help::kShared));
    actions[subcommand] = std::move(action);
    return *subcommand;
  };
  ApplyArguments to_apply;
  BatchArguments to_batch;
  to_batch.options.cluster = host.cluster;
  DepthArguments to_draw;
  PreviewArguments to_preview;
  InfoArguments to_measure;
  MatrixArguments to_compose;
  GenerateArguments to_generate;
  BenchArguments to_time;
  add_apply(command("apply", "Transform a file, and change nothing else in it", help::kApply,
                    [&](Session& s) { apply(s, to_apply); }),
            to_apply);
  add_batch(command("batch", "Transform every file in a folder", help::kBatch,
                    [&](Session& s) { apply_to_folder(s, to_batch); }),
            to_batch);
  add_matrix(command("matrix", "Print a chain's matrix, and what kind it is",
                     fmt::format(help::kMatrix, Chain::usage()), [&](Session& s) { matrix(s, to_compose); }),
             to_compose);
  add_info(command("info", "Check a file, and print its counts and bounds", help::kInfo,
                   [&](Session& s) { info(s, to_measure); }),
           to_measure);
  add_depth(command("depth", "Draw a depth image of a cloud or a mesh", help::kDepth,
                    [&](Session& s) { depth(s, to_draw); }),
            to_draw);
  add_preview(command("preview", "Draw a file, shaded, before and after a chain", help::kPreview,
                      [&](Session& s) { preview(s, to_preview); }),
              to_preview);
  add_generate(command("generate", "Write a test sphere or point cloud", help::kGenerate,
                       [&](Session& s) { generate(s, to_generate); }),
               to_generate);
  add_bench(command("bench", "Time transforms beside their limits, here or on a server", help::kBench,
                    [&](Session& s) { benchmark(s, to_time); }),
            to_time);
  command("status", "Print the backends and limits, here or on a server", help::kStatus, status);
  Shell shell{};
  add_choice(
      command("completion", "Print a script that makes a shell complete this command", help::kCompletion,
              [&](Session& session) { session.write_to_stdout(completion_script(app, shell)); }),
      "shell", shell, {"bash", "zsh", "fish"}, "Which")
      ->required();

  try {
    app.parse(arguments.size(), arguments.data());
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A subcommand");
  } catch (const CLI::ExtrasError& error) {
    app.exit(error);
    if (std::ranges::contains(arguments, std::string_view("-t")))
      std::cerr << "If they are part of a chain, put it in quotes: -t \"fit cube 1\"\n";
    return 2;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (!shared.server.empty()) limit_malloc_arenas();
  Session session(shared, host.stop);
  actions.at(app.get_subcommands().front())(session);
  return 0;
}

}  // namespace vexform::cli

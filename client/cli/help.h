#pragma once

#include <string_view>

// The text at the foot of each --help.

namespace vexform::cli::help {

inline constexpr std::string_view kMain = R"(Examples:
  vexform apply part.ply out.ply -t "units mm m | up y z | rotate z 30 about center"
  vexform batch models fitted -t "fit cube 1"
  vexform info out.ply
  vexform matrix --help        lists the steps of a chain

Exit status: 0 done, 1 failed, 2 bad usage or a bad chain.)";

inline constexpr std::string_view kShared = R"(

Shared options: --server ADDRESS, --backend NAME, --verify, --json, --quiet. See vexform --help.)";

inline constexpr std::string_view kCompletion = R"(Examples:
  source <(vexform completion bash)
  vexform completion fish | source)";

inline constexpr std::string_view kApply = R"(Examples:
  vexform apply part.ply out.ply -t "units mm m | fit cube 1 | ground z"
  vexform apply scan.ply out.ply -t "matrix file pose.txt" --server 127.0.0.1:50051 --verify
  vexform apply scene.glb out.glb -t "up z y" --bake
  vexform apply survey.laz local.laz -t "units us-ft m" --crs drop
  vexform apply scan.las utm.las -t "rotate z 30 | translate 500000 4500000 120" --crs utm33.wkt
  vexform apply part.obj part.stl -t "units m mm"
  vexform apply scan.npy out.npy -t @chain.txt --columns x,y,z,intensity
  vexform apply scan.ply pixels.ply -t "pinhole 720 720 620 188" --cull --size 1242x375
  vexform apply scan.ply near.ply -t "center" --cull --box -10,-10,-inf,10,10,inf

vexform matrix --help lists the steps of a chain.)";

inline constexpr std::string_view kBatch =
    R"(Side files come along. OUTPUT/vexform-report.jsonl records each file, and a second run does only what is left.

Examples:
  vexform batch models fitted -t "fit cube 1"
  vexform batch parts placed -t "units mm m | center" --together --include "*.stl" --to ply
  vexform batch scans world --poses poses.txt --calibration calib.txt
  vexform batch fitted restored --undo)";

/// Has a place for Chain::usage.
inline constexpr std::string_view kMatrix =
    R"(Steps apply in the order written, and are parted by | or a new line. Angles are degrees, or 0.5rad.
{}scale, rotate, mirror and shear take: about X Y Z | about center | about centroid

Examples:
  vexform matrix "rotate z 90 | translate 1 0 0"
  vexform matrix "fit cube 1" --on bunny.ply > fit.txt)";

inline constexpr std::string_view kDepth =
    R"(The chain needs a camera step: ortho, frustum, perspective, pinhole or camera. Depth is along the view axis.

Examples:
  vexform depth scan.ply depth.png -t "matrix file to_camera.txt | pinhole 525 525 319.5 239.5" --size 640x480
  vexform depth part.ply depth.npy -t "fit sphere 1 | look-at 0 0 3 0 0 0 0 1 0 | perspective 45 1 0.1 10" --size 512x512)";

inline constexpr std::string_view kPreview =
    R"(The backs of faces are red, so a mesh that is inside out is red all over.

Examples:
  vexform preview part.ply part.png
  vexform preview part.ply check.png -t "up y z | fit cube 1 | ground z")";

inline constexpr std::string_view kInfo = R"(Examples:
  vexform info scan.ply
  vexform info scan.ply -t "up y z" --json)";

inline constexpr std::string_view kGenerate = R"(Examples:
  vexform generate sphere sphere.ply --vertices 5M
  vexform generate cloud cloud.ply --vertices 10M --normals --colors)";

inline constexpr std::string_view kBench =
    R"(Options take lists, but for --arithmetic, --seconds and --svg. Each combination is timed beside its limit, and checked.
Layouts are float32 but for xyz64. xyzi has 4 more bytes, normals a normal, and colors a normal and 3 bytes.

Examples:
  vexform bench
  vexform bench --backends cuda,cpu --memory host,resident --points 1M,100M --svg rates.svg
  vexform bench --server unix:/tmp/vexform.sock --layouts xyz,normals --concurrency 1,4,16 --json)";

inline constexpr std::string_view kStatus = R"(Examples:
  vexform status
  vexform status --server 127.0.0.1:50051)";

}  // namespace vexform::cli::help

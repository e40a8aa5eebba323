#include "vexform/client/cli/wording.h"

#include <fmt/format.h>

namespace vexform::cli {

// What is not the matrix is a comment, so that `matrix file` reads this back, to the bit.
std::string text_of(const Transform& transform) {
  std::array<std::size_t, 4> widths{};
  for (const Vec4& row : transform.matrix()) {
    for (std::size_t c = 0; c < 4; ++c) widths[c] = std::max(widths[c], fmt::formatted_size("{}", row[c]));
  }
  std::string text;
  for (const Vec4& row : transform.matrix()) {
    for (std::size_t c = 0; c < 4; ++c)
      text += fmt::format("{:>{}}{}", row[c], widths[c], c < 3 ? "  " : "\n");
  }
  return text + fmt::format("# {}{}{}\n", name_of(transform.kind()),
                            transform.mirrors() ? ", a mirror: it reverses faces" : "",
                            transform.singular() ? ", singular: it flattens, and has no inverse" : "");
}

std::string text_of(const Vec3& point) { return fmt::format("({:.10g})", fmt::join(point, ", ")); }

std::string count_of(const formats::Description& file) {
  return fmt::format("{} vertices{}", file.vertices,
                     file.faces > 0 ? fmt::format(" and {} faces", file.faces) : "");
}

}  // namespace vexform::cli

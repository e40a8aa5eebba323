#include "vexform/client/formats/target.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "vexform/client/formats/obj/obj.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::obj {
namespace {

using Names = std::initializer_list<std::string_view>;

// Appends the first set of columns that is all there.
void choose_one_of(std::initializer_list<Names> sets, std::span<const Column> columns,
                   std::vector<Column>& chosen) {
  for (const Names& names : sets) {
    std::vector<Column> found;
    for (const std::string_view name : names) {
      const auto column =
          std::ranges::find_if(columns, [&](const Column& one) { return lower_case(one.name) == name; });
      if (column != columns.end()) found.push_back(*column);
    }
    if (found.size() < names.size()) continue;
    chosen.append_range(found);
    return;
  }
}

double full_scale(Scalar type) {
  if (!is_integer(type)) return 1;
  return type == Scalar::kUint16 ? 65535 : 255;
}

// Its columns are three of colour, if any, and then two of texture coordinates, if any.
class ObjTarget final : public Target {
 public:
  ObjTarget() : Target({.faces = true, .normals = true}) {}

  [[nodiscard]] std::vector<Column> choose(std::span<const Column> columns) const override {
    std::vector<Column> chosen;
    choose_one_of(
        {{"red", "green", "blue"}, {"r", "g", "b"}, {"diffuse_red", "diffuse_green", "diffuse_blue"}},
        columns, chosen);
    choose_one_of({{"s", "t"}, {"u", "v"}, {"texture_u", "texture_v"}, {"texture_s", "texture_t"}}, columns,
                  chosen);
    return chosen;
  }

  [[nodiscard]] std::string header(const Schema& /*schema*/, std::uint64_t /*vertices*/) const override {
    return "# converted by vexform\n";
  }

  [[nodiscard]] std::string encode(const Rows& rows) const override {
    const std::span columns = rows.schema.columns;
    std::string text;
    std::array<char, 128> line;
    const auto print = [&](const auto& format, auto... numbers) {
      text.append(line.data(), fmt::format_to(line.data(), format, static_cast<float>(numbers)...));
    };
    for (std::uint64_t row = 0; row < rows.count(); ++row) {
      rows.print_position(row, text += "v ");
      const auto share = [&](std::size_t c) {
        return rows.value(row, columns[c]) / full_scale(columns[c].type);
      };
      if (columns.size() >= 3) print(FMT_COMPILE(" {} {} {}"), share(0), share(1), share(2));
      text += '\n';
    }
    for (std::uint64_t row = 0; is_textured(rows.schema) && row < rows.count(); ++row)
      print(FMT_COMPILE("vt {} {}\n"), rows.value(row, columns.last(2)[0]), rows.value(row, columns.back()));
    for (std::uint64_t row = 0; rows.schema.normals && row < rows.count(); ++row)
      print(FMT_COMPILE("vn {} {} {}\n"), load<float>(rows.normal(row)), load<float>(rows.normal(row) + 4),
            load<float>(rows.normal(row) + 8));
    return text;
  }

  [[nodiscard]] std::string encode_faces(const Schema& schema, Faces& faces) const override {
    std::string text;
    faces.for_each([&](std::span<const std::uint32_t> corners) {
      text += 'f';
      for (const std::uint32_t corner : corners) {
        const fmt::format_int digits(corner + 1);
        const std::string_view index(digits.data(), digits.size());
        (text += ' ') += index;
        if (is_textured(schema)) (text += '/') += index;
        if (schema.normals) (text += is_textured(schema) ? "/" : "//") += index;
      }
      text += '\n';
    });
    return text;
  }

 private:
  static bool is_textured(const Schema& schema) { return schema.columns.size() % 3 == 2; }
};

}  // namespace

std::unique_ptr<Target> make_target() { return std::make_unique<ObjTarget>(); }

}  // namespace vexform::formats::obj

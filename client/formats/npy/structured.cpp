#include "vexform/client/formats/npy/structured.h"

#include "vexform/client/formats/pass.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::npy {
namespace {

// What a field of three numbers is called when it is a position, or a normal.
std::optional<std::string> prefix_of_vector(const Member& member) {
  constexpr auto kPositions =
      std::to_array<std::string_view>({"xyz", "position", "positions", "pos", "point", "points"});
  const std::string name = lower_case(member.name);
  if (member.count() != 3) return std::nullopt;
  if (std::ranges::contains(kPositions, name)) return "";
  return name == "normal" || name == "normals" ? std::optional("n") : std::nullopt;
}

// A vector becomes three fields, which share its type.
std::vector<NamedField> flattened(const Header& header, const std::vector<std::string>& names) {
  std::vector<NamedField> fields;
  for (const NamedField& field : header.fields) {
    auto prefix = prefix_of_vector(field.member);
    if (!prefix && names.empty() && field.member.count() == 3 && is_vector_name(field.member.name))
      prefix = field.member.name + '_';
    if (!prefix) fields.push_back(field);
    for (char axis = 'x'; prefix && axis <= 'z'; ++axis)
      fields.push_back({{*prefix + axis, field.member.encoding, field.member.size / 3}, field.type_offset});
  }
  if (names.empty()) return fields;
  const auto is_named = [](const NamedField& field) {
    return !field.member.name.empty();
  };  // Padding is not.
  const std::size_t count = std::ranges::count_if(fields, is_named);
  if (names.size() != count)
    throw_error(Cause::kBadArgument, "--columns has {} names, and the array has {} fields", names.size(),
                count);
  auto name = names.begin();
  for (NamedField& field : fields) {
    if (is_named(field)) field.member.name = *name++;
  }
  return fields;
}

Structure structure_of(const std::vector<NamedField>& fields, bool renamed) {
  std::vector<Member> members(fields.size());
  std::ranges::transform(fields, members.begin(), &NamedField::member);
  return {std::move(members),
          renamed ? kByOption : Namer{"its structured type, or --columns,", Cause::kBadData}};
}

class StructuredDocument final : public Document {
 public:
  StructuredDocument(Header header, const ReadOptions& options)
      : header_(std::move(header)),
        fields_(flattened(header_, options.columns)),
        structure_(structure_of(fields_, !options.columns.empty())),
        count_(elements_in(header_.shape)) {}

  [[nodiscard]] Description describe() const override {
    Description description = structure_.describe();
    description.format = "NPY, structured";
    description.vertices = count_;
    return description;
  }

  void walk(Pass& pass) const override {
    std::string text = header_.text;
    for (const std::size_t column : structure_.find_widened_members(pass)) {
      const std::size_t at = fields_[column].type_offset;
      text.replace(at, 3, text[at] == '>' ? ">f8" : "<f8");
    }
    if (const auto kept = pass.kept()) {
      if (header_.shape.size() > 1) pass.note("the points that are left are one list, not a grid");
      text = resealed(
          text.replace(header_.shape_text.first, header_.shape_text.count, fmt::format("({},)", *kept)));
    }
    pass.write(text);
    const FixedRecords records = structure_.make_records("element", header_.text.size(), count_, pass);
    pass.copy_rest(pass.run(records), "the array");
  }

 private:
  Header header_;
  std::vector<NamedField> fields_;
  Structure structure_;
  std::uint64_t count_;
};

}  // namespace

std::unique_ptr<Document> open_structured(Header header, const ReadOptions& options) {
  return std::make_unique<StructuredDocument>(std::move(header), options);
}

}  // namespace vexform::formats::npy

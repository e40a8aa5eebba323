#include "vexform/client/formats/stl/stl.h"

#include "vexform/client/formats/pass.h"
#include "vexform/client/formats/stl/facets.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::stl {
namespace {

constexpr std::size_t kHeaderBytes = 84;
constexpr std::size_t kCornerBytes = 3 * 12;

// Many binary files start with "solid" too, but none goes on for long without a control character.
bool is_text(std::string_view head) {
  head = without_byte_order_mark(head);
  head = head.substr(0, head.find_last_not_of(std::string_view("\0\x1A", 2)) + 1);
  const bool plain =
      std::ranges::none_of(head, [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; });
  const std::string lower = lower_case(head.substr(std::min(head.find_first_not_of(" \t\r\n"), head.size())));
  return plain && lower.starts_with("solid") && (lower.contains("facet") || lower.contains("endsolid"));
}

// For reading: it takes the vertices out of the facets.
class Unpacker final : public Codec {
 public:
  Unpacker(const Pass& pass, std::atomic<bool>& coloured) : pass_(pass), coloured_(coloured) {}

  Chunk decode(const Block& block) override {
    corners_.resize(block.records * kCornerBytes);
    std::uint16_t words = 0;
    for (std::uint64_t facet = 0; facet < block.records; ++facet) {
      std::memcpy(&corners_[facet * kCornerBytes], &block.bytes[(facet * kFacetBytes) + 12], kCornerBytes);
      words |= load<std::uint16_t>(&block.bytes[(facet * kFacetBytes) + 48]);
    }
    if (words != 0) coloured_ = true;
    if (pass_.wants_faces()) number_facets(block.first_record, block.records, faces);
    return {3 * block.records, corners_.data()};
  }

  std::span<const std::byte> encode(const Block& block) override { return block.bytes; }

 private:
  const Pass& pass_;
  std::atomic<bool>& coloured_;
  std::vector<std::byte> corners_;
};

class BinaryDocument final : public Document {
 public:
  BinaryDocument(const InputFile& file, std::string header)
      : file_(file),
        header_(std::move(header)),
        facets_(load<std::uint32_t>(reinterpret_cast<const std::byte*>(&header_[80]))) {
    // A writer that streams may leave the count at 0.
    if (facets_ == 0 && (file.size() - kHeaderBytes) % kFacetBytes == 0)
      facets_ = (file.size() - kHeaderBytes) / kFacetBytes;
  }

  [[nodiscard]] Description describe() const override {
    Description description = describe_facets("binary", facets_);
    description.doubles = Doubles::kNever;
    if (coloured_) description.extras.emplace_back("the facets' colours");
    return description;
  }

  void walk(Pass& pass) const override {
    pass.check_present("facet", kHeaderBytes, facets_, kFacetBytes);
    const std::uint64_t end = kHeaderBytes + (facets_ * kFacetBytes);
    const std::uint64_t rest = file_.size() - end;
    // Some readers go by the size, and would find facets that had not moved.
    if (rest > 0 && rest % kFacetBytes == 0)
      throw_error(Cause::kBadData, "its header declares {} facets, and it has room for exactly {}", facets_,
                  facets_ + (rest / kFacetBytes));
    if (!pass.writes()) {
      read(pass);
      return;
    }
    pass.write(header_);
    pass.run(FixedRecords{"facet", kHeaderBytes, facets_, layout(pass.rewinds())});
    if (rest > 2) pass.note(fmt::format("{} bytes follow the facets, and were copied as they are", rest));
    pass.copy("", end, rest);
  }

 private:
  static Layout layout(bool rewinds) {
    std::vector<Attribute> attributes = facet_attributes(Scalar::kFloat32);
    if (rewinds) std::swap(attributes[2].output, attributes[3].output);
    return {{kFacetBytes}, {kFacetBytes}, std::move(attributes), {{{0, 48}, {0, 48}, 2}}};
  }

  void read(Pass& pass) const {
    const auto cut = [](std::span<const std::byte> bytes, std::uint64_t most, bool /*at_end_of_file*/) {
      const std::uint64_t facets = std::min(bytes.size() / kFacetBytes, most);
      return VariableRecords::Cut{facets * kFacetBytes, facets};
    };
    pass.run(VariableRecords{"facet", kHeaderBytes, facets_, Layout::packed(Role::kXyz, Scalar::kFloat32),
                             cut, [&] { return std::make_unique<Unpacker>(pass, coloured_); }});
  }

  const InputFile& file_;
  std::string header_;
  std::uint64_t facets_;
  mutable std::atomic<bool> coloured_ = false;
};

}  // namespace

Description describe_facets(std::string_view kind, std::uint64_t facets) {
  return {.format = fmt::format("STL, {}", kind),
          .vertices = 3 * facets,
          .faces = facets,
          .normals = true,
          .properties = {"x", "y", "z"},
          .references = "the facets of an STL file"};
}

void number_facets(std::uint64_t first, std::uint64_t count, Faces& faces) {
  faces.clear();
  for (std::uint64_t facet = first; facet < first + count; ++facet)
    faces.add(3, [&](std::size_t corner) { return (3 * facet) + corner; });
}

std::vector<Attribute> facet_attributes(Scalar type) {
  std::vector<Attribute> attributes;
  for (const Role role : {Role::kNormal, Role::kXyz, Role::kXyz, Role::kXyz})
    attributes.push_back(Attribute::at(attributes.size() * 3 * size_of(type), role, type));
  return attributes;
}

std::unique_ptr<Document> open(const InputFile& file, const ReadOptions& /*options*/) {
  const std::string head = file.head(1024);
  if (is_text(head) || head.starts_with("\xFF\xFEs")) return open_ascii(file);
  if (head.size() < kHeaderBytes)
    throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, before any facet", head.size());
  return std::make_unique<BinaryDocument>(file, head.substr(0, kHeaderBytes));
}

}  // namespace vexform::formats::stl

#include "vexform/client/formats/text/rows.h"

#include "vexform/client/formats/field_meanings.h"
#include "vexform/client/formats/text/respelling.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The geometry comes first in a staged record, and then the columns that a conversion wants.
struct RowPlan {
  static constexpr std::size_t kNoSlot = ~std::size_t{0};

  RowPlan(const RowFormat& format, Pass& pass) : slots(format.names.size(), kNoSlot) {
    for (const Group& group :
         std::span(format.groups).first(pass.wants_normals() ? format.groups.size() : 1)) {
      Attribute attribute = Attribute::at(geometry * sizeof(double), group.role, Scalar::kFloat64);
      const Scalar type = format.types[group.columns[0]].value_or(Scalar::kFloat64);
      if (is_integer(type) && pass.widening() == Widening::kNone) attribute.output.encoding.type = type;
      attributes.push_back(attribute);
      for (const std::size_t cell : group.columns) slots[cell] = geometry++;
    }
    add_auxiliary_fields(format, pass);
    for (std::size_t cell = 0; pass.wants_columns() && cell < slots.size(); ++cell) {
      const std::optional<Scalar> type = format.types[cell];
      if (slots[cell] != kNoSlot || !type || width() * sizeof(double) > kMaxRecordBytes / 2) continue;
      slots[cell] = width();
      columns.push_back({format.names[cell],
                         *type,
                         {cell == format.packed ? Scalar::kUint32 : Scalar::kFloat64},
                         {0, static_cast<std::uint16_t>(width() * sizeof(double))}});
    }
    while (slots.back() == kNoSlot) slots.pop_back();
  }

  void add_auxiliary_fields(const RowFormat& format, Pass& pass) {
    std::vector<std::string> names(slots.size());
    for (std::size_t cell = 0; cell < slots.size(); ++cell) {
      if (slots[cell] == kNoSlot && format.types[cell]) names[cell] = format.names[cell];
    }
    fields = plan_auxiliary_fields(names, pass);
    for (const Group& group : fields.groups) {
      const auto storage = AttributeStorage::adjacent(
          {Scalar::kFloat64}, {0, static_cast<std::uint16_t>(geometry * sizeof(double))});
      attributes.push_back(group.make_attribute(storage, storage));
      for (const std::size_t cell : group.columns) {
        if (is_integer(format.types[cell].value_or(Scalar::kFloat64)))
          throw_error(Cause::kBadData, "its field {} is geometry, and cannot be transformed as an integer",
                      quote(names[cell]));
        slots[cell] = geometry++;
      }
    }
  }

  [[nodiscard]] std::size_t width() const { return geometry + columns.size(); }
  [[nodiscard]] Layout layout() const {
    return Layout::records(width() * sizeof(double), attributes, fields.maps);
  }

  std::vector<std::size_t> slots;  // For each cell up to the last that is read.
  std::size_t geometry = 0;
  std::vector<Attribute> attributes;
  std::vector<Column> columns;
  AuxiliaryFields fields;
};

class RowCodec final : public Codec {
 public:
  RowCodec(const RowFormat& format, const Pass& pass, RowPlan plan, bool keeps_places,
           std::function<void(std::uint64_t)> on_count)
      : format_(format),
        pass_(pass),
        plan_(std::move(plan)),
        blanked_(keeps_places ? pass.setup().kept : nullptr),
        on_count_(std::move(on_count)),
        respelling_(pass.transform(), format.punctuation),
        table_(respelling_.add_table(
            plan_.layout(), pass.widening() == Widening::kRequested ? kDoubleDigits : kSingleDigits)) {}

  Chunk decode(const Block& block) override {
    respelling_.clear();
    const char* end = block.text().data() + block.bytes.size();
    Cells cells(block.text(), format_.punctuation);
    try {
      for (; cells.start_line(); cells.skip_line()) {
        const RowFormat::Line line = format_.classify({cells.position(), end});
        if (line == RowFormat::kPoint) read_point(cells, block.first_record + table_.records());
        if (line == RowFormat::kCount) read_count(cells);
      }
    } catch (const Error& error) {
      fail_at_line(error, pass_.setup().input, block.offset + (cells.position() - block.text().data()),
                   format_.line_end);
    }
    return table_.chunk();
  }

  std::span<const std::byte> encode(const Block& block) override { return respelling_.encode(block); }

 private:
  void read_point(Cells& cells, std::uint64_t number) {
    Typed* record = table_.add_record();
    const std::size_t axes = plan_.attributes[0].components();
    const bool blank = blanked_ != nullptr && !blanked_->has(number);
    std::size_t empty = 0;
    for (const std::size_t slot : plan_.slots) {
      if (slot < plan_.geometry) {
        const Word word = cells.next_number(record[slot]);
        empty += static_cast<std::size_t>(word.empty() && slot < axes);
        blank&& slot < axes ? respelling_.replace(word, "nan") : respelling_.mark(word, table_, slot);
      } else if (slot == RowPlan::kNoSlot) {
        cells.next();
      } else {
        read_column(cells, plan_.columns[slot - plan_.geometry], record[slot]);
      }
    }
    if (empty != 0 && empty != axes) throw_error(Cause::kBadData, "a coordinate is missing");
    if (blank) record[0].value = NAN;
    if (format_.whole_rows) check_rest(cells);
  }

  static void read_column(Cells& cells, const Column& column, Typed& number) {
    const std::string_view cell = cells.more() ? view(cells.next()) : "";
    if (!parse_cell(cell, '.', number) && !parse_cell(cell, ',', number)) number.value = NAN;
    if (column.encoding.type == Scalar::kUint32) {
      const bool whole = cell.find_first_not_of("0123456789") == std::string_view::npos;
      vexform::encode({whole ? Scalar::kUint32 : Scalar::kFloat32}, 0, number.value,
                      reinterpret_cast<std::byte*>(&number.value));
      return;
    }
    if (column.type < Scalar::kInt64 && is_integer(column.type) &&
        round_to_encoding({column.type}, 0, number.value) != number.value)
      throw_error(Cause::kBadData, "{} in the column {} is not a {}, as the others are", quote(cell),
                  quote(column.name), name_of(column.type));
  }

  // A cell too many or too few before the geometry would pass for a coordinate.
  void check_rest(Cells& cells) const {
    std::size_t count = plan_.slots.size();
    for (; count < format_.names.size(); ++count) cells.next();
    while (cells.more()) count += cells.next().empty() ? 0 : 1;
    if (count > format_.names.size())
      throw_error(Cause::kBadData, "the line has {} values, and the table has {} columns", count,
                  format_.names.size());
  }

  // What is left after culling is one list, under the first count.
  void read_count(Cells& cells) {
    Typed count;
    const Word word = cells.next_number(count);
    if (on_count_) on_count_(static_cast<std::uint64_t>(std::min(count.value, 0x1p53)));
    if (pass_.kept()) respelling_.replace({word.data(), cells.position() + line_end_at(cells)}, "");
  }

  // A point always follows in a culled block.
  static std::size_t line_end_at(const Cells& cells) {
    const char* at = cells.position();
    return static_cast<std::size_t>(ends_line(at[0])) +
           static_cast<std::size_t>(at[0] == '\r' && at[1] == '\n');
  }

  const RowFormat& format_;
  const Pass& pass_;
  RowPlan plan_;
  const Selection* blanked_;
  std::function<void(std::uint64_t)> on_count_;
  Respelling respelling_;
  Respelling::Table& table_;
};

VariableRecords::Cut cut_rows(const RowFormat& format, std::string_view text, std::uint64_t most,
                              bool at_end) {
  VariableRecords::Cut cut;
  while (cut.records < most && cut.bytes < text.size()) {
    const char* end = text.data() + cut.bytes;
    while (end < text.end() && !ends_line(*end)) end += plain_bytes(end, text.end());
    if (end + 1 >= text.end() && !at_end) break;
    cut.records +=
        format.classify(trim_whitespace({text.data() + cut.bytes, end})) == RowFormat::kPoint ? 1 : 0;
    const bool both = end + 1 < text.end() && end[0] == '\r' && end[1] == '\n';
    cut.bytes = std::min<std::size_t>(end - text.data() + (both ? 2 : 1), text.size());
  }
  return cut;
}

}  // namespace

// A spreadsheet's last row may hold the sums of its columns.
bool RowFormat::is_summary(std::string_view text) const {
  constexpr auto kLabels = std::to_array<std::string_view>({"total", "totals", "grand total", "sum"});
  if (text.starts_with('"')) text.remove_prefix(1);
  text = text.substr(0, 12);
  const std::size_t end = std::min(text.find(punctuation.between), text.find_first_of("\":\r\n"));
  return std::ranges::contains(kLabels, lower_case(trim_whitespace(text.substr(0, end))));
}

RowFormat::Line RowFormat::classify(std::string_view text) const {
  const bool numeric = !text.empty() && (is_digit(text[0]) || text[0] == '-');
  if (numeric && !has_counts) return kPoint;
  const auto is_filler = [&](char c) {
    return c == punctuation.between || c == '"' || (is_space(c) && !ends_line(c));
  };
  const auto is_blank_from = [&](const char* at) {
    at = std::find_if_not(at, text.end(), is_filler);
    return at == text.end() || ends_line(*at);
  };
  if (numeric) return is_blank_from(std::ranges::find_if_not(text, is_digit)) ? kCount : kPoint;
  // A first cell that is no coordinate may be a name such as #12.
  const bool comment = text.starts_with("//") || text.starts_with("# ") ||
                       (text.starts_with('#') && (groups.empty() || is_grouped(groups, 0)));
  const bool repeats = !header.empty() && without_byte_order_mark(text).starts_with(header);
  return comment || repeats || is_summary(text) || is_blank_from(text.begin()) ? kOther : kPoint;
}

VariableRecords text_rows(const RowFormat& format, Pass& pass, std::uint64_t offset, std::uint64_t count,
                          bool keeps_places, const std::function<void(std::uint64_t)>& on_count) {
  const RowPlan plan(format, pass);
  const bool counted = count != VariableRecords::kRest || pass.kept();
  const auto cut = [&format, counted](std::span<const std::byte> bytes, std::uint64_t most, bool at_end) {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (counted) return cut_rows(format, text, most, at_end);
    return VariableRecords::Cut{at_end ? text.size() : text.find_last_of("\r\n") + 1};
  };
  return {.name = "point",
          .offset = offset,
          .count = count,
          .layout = plan.layout(),
          .cut = cut,
          .make_codec =
              [=, &format, &pass] {
                return std::make_unique<RowCodec>(format, pass, plan, keeps_places, on_count);
              },
          .columns = plan.columns,
          .keeps_places = keeps_places,
          .has_viewpoint = plan.fields.has_viewpoint()};
}

}  // namespace vexform::formats

#include "vexform/client/formats/text/respelling.h"

namespace vexform::formats {

Layout staged_layout(std::initializer_list<Role> roles, std::size_t others) {
  std::vector<Attribute> attributes;
  std::size_t slots = 0;
  for (const Role role : roles)
    attributes.push_back(Attribute::at(std::exchange(slots, slots + components_of(role)) * sizeof(double),
                                       role, Scalar::kFloat64));
  return Layout::records((slots + others) * sizeof(double), std::move(attributes));
}

Respelling::Table::Table(const Layout& layout, std::size_t first_column)
    : slots_(layout.input_bytes() / sizeof(double)),
      stride_(layout.output_bytes()),
      first_column_(first_column) {}

Chunk Respelling::Table::chunk() {
  inputs_.resize(std::max(inputs_.size(), records_ * slots_));
  outputs_.resize(std::max(outputs_.size(), records_ * stride_));
  std::ranges::transform(std::span(typed_).first(records_ * slots_), inputs_.begin(), &Typed::value);
  return {records_, inputs_.data(), outputs_.data()};
}

Respelling::Table& Respelling::add_table(const Layout& layout, std::span<const int> digits) {
  Table& table = tables_.emplace_back(layout, slots_.size());
  slots_.resize(slots_.size() + table.slots_);
  for (std::size_t a = 0; a < layout.attributes().size(); ++a) {
    const Attribute& attribute = layout.attributes()[a];
    const Accuracy& accuracy = accuracies_.emplace_back(transform_, digits[std::min(a, digits.size() - 1)]);
    const std::size_t first = attribute.input.locations[0].offset / sizeof(double);
    for (std::size_t c = 0; c < attribute.components(); ++c) {
      slots_[table.first_column_ + first + c] = {&table,
                                                 &accuracy,
                                                 first,
                                                 attribute.components(),
                                                 c,
                                                 attribute.output.locations[c].offset,
                                                 attribute.output.encoding.type,
                                                 attribute.role};
    }
  }
  return table;
}

void Respelling::clear() {
  for (Table& table : tables_) table.records_ = 0;
  edits_.clear();
  replacements_.clear();
}

void Respelling::replace(std::span<const char> word, std::string text) {
  edits_.push_back({word.data(), static_cast<std::uint32_t>(word.size()),
                    static_cast<std::uint32_t>(replacements_.size()), 0});
  replacements_.push_back(std::move(text));
}

std::span<const std::byte> Respelling::encode(const Block& block) {
  if (edits_.empty()) return block.bytes;
  for (Table& table : tables_)
    find_first_places(std::span(table.typed_).first(table.records_ * table.slots_));
  std::size_t most = block.bytes.size() + (edits_.size() * (kMaxNumberText + 2)) + Block::kPadding;
  for (const std::string& text : replacements_) most += text.size();
  if (output_.size < most) output_ = Buffer::on_host(most + (most / 4));
  char* to = reinterpret_cast<char*>(output_.data());
  const char* copied = block.text().data();
  const char* end = copied + block.bytes.size();
  for (std::size_t i = 0; i < edits_.size(); ++i) {
    const std::size_t turn = i % kSpelledAtOnce;
    if (turn == 0) spell_results(std::span(edits_).subspan(i, std::min(kSpelledAtOnce, edits_.size() - i)));
    const Edit& edit = edits_[i];
    if (!respelled_[turn] && edit.column != 0) continue;
    // Most gaps are a space, or a line's end and a keyword.
    const std::size_t gap = edit.word - copied;
    std::memcpy(to, copied, Block::kPadding);
    if (gap > Block::kPadding) std::memcpy(to, copied, gap);
    if (edit.column == 0) {
      to = std::ranges::copy(replacements_[edit.record], to + gap).out;
    } else if (punctuation_.point == '.') {
      to = spellings_[turn].append(to + gap);
    } else {
      to = append_with_comma(spellings_[turn], to + gap, gap > 0 && edit.word[-1] == '"');
    }
    copied = edit.word + edit.size;
  }
  return {output_.data(), reinterpret_cast<std::byte*>(std::copy(copied, end, to))};
}

char* Respelling::append_with_comma(const Spelling& spelling, char* to, bool in_quotes) const {
  char* end = spelling.append(to);
  char* point = std::find(to, end, '.');
  if (point == end) return end;
  *point = ',';
  if (in_quotes || punctuation_.between != ',') return end;
  std::shift_right(to, end + 1, 1);
  *to = end[1] = '"';
  return end + 2;
}

void Respelling::spell_results(std::span<const Edit> edits) {
  std::array<Rounded, kSpelledAtOnce> numbers;
  for (std::size_t i = 0; i < edits.size(); ++i) {
    const Slot& slot = slots_[edits[i].column];
    respelled_[i] = false;
    if (slot.table == nullptr) continue;
    const Table& table = *slot.table;
    const std::span input(&table.typed_[(edits[i].record * table.slots_) + slot.first_slot], slot.components);
    numbers[i] = result_of(slot, input, &table.outputs_[(edits[i].record * table.stride_) + slot.offset]);
    respelled_[i] = std::islessgreater(numbers[i].value, input[slot.component].value);
  }
  spell(std::span(numbers).first(edits.size()), spellings_.data());
}

Rounded Respelling::result_of(const Slot& slot, std::span<const Typed> input, const std::byte* output) {
  if (slot.stored != Scalar::kFloat64) return {decode({slot.stored}, 0, output)};
  const auto result = load<double>(output);
  if (!is_position(slot.role)) {
    if (slot.role != Role::kDirection && slot.role != Role::kLinear)
      return slot.accuracy->unit_vector(input, result);
    double largest_result = 0;
    for (std::size_t c = 0; c < slot.components; ++c)
      largest_result =
          std::max(largest_result,
                   std::abs(load<double>(output - (slot.component * sizeof(double)) + (c * sizeof(double)))));
    return slot.accuracy->round_vector_component(input, result, largest_result);
  }
  // A length that is known here unrolls the loop inside.
  return input.size() == 3 ? slot.accuracy->position(input.first<3>(), slot.component, result)
                           : slot.accuracy->position(input.first<2>(), slot.component, result);
}

}  // namespace vexform::formats

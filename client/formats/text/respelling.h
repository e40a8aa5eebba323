#pragma once

#include <deque>

#include "vexform/client/formats/text/cells.h"

namespace vexform::formats {

/// A bare "1" stands for at least what its type resolves, up to where digits start to look like noise.
inline constexpr int kSingleDigits = 8;
inline constexpr int kDoubleDigits = 12;

/// Records of doubles, with an attribute of each role in turn, and then `others` more.
Layout staged_layout(std::initializer_list<Role> roles, std::size_t others = 0);

/// The numbers of a block of text on their way through the engine, and back into that text. All else stays
/// as typed, and so does a number whose value does not change.
class Respelling {
 public:
  /// Records of one kind. Each is a row of doubles, whose places in it are its slots.
  class Table {
   public:
    Table(const Layout& layout, std::size_t first_column);

    /// Starts the next, and gives its slots.
    Typed* add_record() {
      if (typed_.size() < (records_ + 1) * slots_) typed_.resize(2 * (records_ + 1) * slots_);
      return &typed_[records_++ * slots_];
    }

    [[nodiscard]] std::uint32_t records() const { return records_; }

    /// Once all are read.
    Chunk chunk();

   private:
    friend class Respelling;

    std::size_t slots_;
    std::size_t stride_;
    std::uint32_t first_column_;
    std::uint32_t records_ = 0;
    std::vector<Typed> typed_;
    std::vector<double> inputs_;
    std::vector<std::byte> outputs_;
  };

  explicit Respelling(const Transform& transform, const Punctuation& punctuation = {})
      : transform_(transform), punctuation_(punctuation) {}

  /// `digits` gives, for each attribute or for all, the least significant digits that an input is taken to
  /// have.
  Table& add_table(const Layout& layout, std::span<const int> digits);
  Table& add_table(const Layout& layout, int digits) { return add_table(layout, {&digits, 1}); }

  /// For a new block.
  void clear();

  /// Says where a slot of the table's latest record stands. This and `replace` go in the order of the text.
  void mark(std::span<const char> word, const Table& table, std::size_t slot) {
    edits_.push_back({word.data(), static_cast<std::uint32_t>(word.size()), table.records_ - 1,
                      static_cast<std::uint32_t>(table.first_column_ + slot)});
  }

  /// Reads the next words into `count` slots of the latest record, which starts at `record`, and marks them.
  void read(Words& words, const Table& table, Typed* record, std::size_t first_slot, std::size_t count) {
    for (std::size_t slot = first_slot; slot < first_slot + count; ++slot)
      mark(words.next_number(record[slot]), table, slot);
  }

  void replace(std::span<const char> word, std::string text);

  /// The block's text, once the outputs of the tables' chunks are ready.
  std::span<const std::byte> encode(const Block& block);

 private:
  struct Edit {
    const char* word;
    std::uint32_t size;
    std::uint32_t record;  // Or the number of its replacement.
    std::uint32_t column;
  };

  // What printing needs to know of one slot, gathered in one place. The first is that of replacements.
  struct Slot {
    const Table* table = nullptr;  // Null unless it is a component.
    const Accuracy* accuracy = nullptr;
    std::size_t first_slot = 0;  // Of its attribute.
    std::size_t components = 0;
    std::size_t component = 0;
    std::size_t offset = 0;  // In an output record.
    Scalar stored = Scalar::kFloat64;
    Role role = Role::kXyz;
  };

  char* append_with_comma(const Spelling& spelling, char* to, bool in_quotes) const;
  void spell_results(std::span<const Edit> edits);
  static Rounded result_of(const Slot& slot, std::span<const Typed> input, const std::byte* output);

  const Transform& transform_;
  Punctuation punctuation_;
  std::deque<Table> tables_;
  std::deque<Accuracy> accuracies_;
  std::vector<Slot> slots_{1};
  std::vector<Edit> edits_;
  std::vector<std::string> replacements_;
  std::array<Spelling, kSpelledAtOnce> spellings_{};
  std::array<bool, kSpelledAtOnce> respelled_{};
  Buffer output_;
};

}  // namespace vexform::formats

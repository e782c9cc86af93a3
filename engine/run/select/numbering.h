// Gives each row of some columns the number of its key: the first step of an index, of UNIQUE and of sorting by text.
#pragma once

#include "engine/run/select/known_results.h"
#include "engine/run/select/row_index.h"

namespace sheaf {

// While keys repeat the very bits of earlier ones, as a file's names and dates do, their numbers are found without
// reading any text. A width of 0 stands for keys that are too wide for that.
template <size_t kWidth>
class KeyNumbers {
 public:
  explicit KeyNumbers(size_t rows) : repeats_(kWidth != 0 && rows >= kFewestRows) {}

  bool repeats() const { return repeats_; }
  // add() gives the number of a key that is not known.
  template <class Add>
  [[gnu::always_inline]] int find(const Value* key, const Add& add) {
    if (!repeats_) return add();
    if (const Value* known = known_->find<kWidth>(key)) return int(known->number());
    const int number = add();
    repeats_ = known_->add(key, number);
    return number;
  }

 private:
  static constexpr size_t kFewestRows = 128;

  bool repeats_;
  std::optional<KnownResults> known_ = repeats_ ? std::optional(KnownResults(kWidth)) : std::nullopt;
};

struct KeyColumn {
  Table cells;
  KeyRule rule = KeyRule::exact;
};

// Adds the keys of the rows from `first` on to the set, which has one value for each column, and writes their numbers.
void number_rows(const Context& context, std::span<const KeyColumn> columns, int first, std::span<int> numbers,
                 KeySet& keys);

}  // namespace sheaf

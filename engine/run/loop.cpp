#include "engine/run/loop.h"

#include <array>

namespace sheaf {

Input::Input(Kind kind, const Value& source)
    : kind(kind),
      source(source.borrow()),
      size(source.is_range()   ? source.range().size()
           : source.is_array() ? source.array().size()
                               : Size{1, 1}) {
  const bool takes_one =
      kind == Kind::elements || (kind == Kind::rows && size.columns == 1) || (kind == Kind::columns && size.rows == 1);
  if (const Sequence* numbers = takes_one ? sequence_of(source) : nullptr) sequence = *numbers;
}

Value Loop::argument(size_t input, int64_t step, const CellSource& cells) const {
  const Input& from = inputs[input];
  const auto at = uint32_t(step);
  if (from.kind == Input::Kind::uniform) return from.source.borrow();
  if (from.kind != Input::Kind::elements) {
    if (from.sequence) return array_of({1, 1}, std::array{from.sequence->at(int(at))}, from.sequence->format);
    const Table table(from.source, cells);
    return (from.kind == Input::Kind::rows ? table.row(int(at)) : table.column(int(at))).to_value();
  }
  const int row = from.row_for(int(size.columns == 1 ? at : at / size.columns));
  const int column = from.column_for(int(size.columns == 1 ? 0 : at % size.columns));
  if (from.sequence) return {from.sequence->at(row * from.size.columns + column), from.sequence->format};
  if (from.source.is_range()) return Range::of(from.source.range().at(row, column));
  return from.source.is_array() ? from.source.array().borrow(size_t(row) * from.size.columns + column)
                                : from.source.borrow();
}

}  // namespace sheaf

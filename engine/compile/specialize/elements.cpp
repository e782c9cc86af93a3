#include "engine/compile/specialize/elements.h"

namespace sheaf::typed {

Elements Elements::in_memory(Builder& builder, Ref address, Ref rows, Ref columns, const Symbol& type, Site* others) {
  const auto load = [&builder, address, type, others](const Cursor& cursor) {
    Symbol element = type;
    element.ref = builder.reuse({.op = Op::load_number, .operands = {address, cursor.index}}, false);
    if (!others) builder.assume_finite(element.ref);
    if (!type.is(Symbol::Kind::number)) builder.assume_whole(element.ref, INT8_MAX);
    return element;
  };
  return {rows, columns, type, load, others};
}

Cursor Elements::cursor(Builder& builder, Ref index) const {
  const Ref zero = builder.constant(0.0);
  if (builder.known(columns) == 1) return {index, index, zero};
  if (builder.known(rows) == 1) return {index, zero, index};
  const Ref row = builder.compute(Op::floor, builder.compute(Op::divide, index, columns));
  const Ref column = builder.compute(Op::subtract, index, builder.compute(Op::multiply, row, columns));
  return {index, row, column};
}

Cursor Elements::cursor(Builder& builder, Ref row, Ref column) const {
  if (builder.known(row) == 0) return {column, row, column};
  const Ref start = builder.compute(Op::multiply, row, columns);
  return {builder.known(column) == 0 ? start : builder.compute(Op::add, start, column), row, column};
}

Symbol Elements::read(Builder& builder, const Cursor& cursor) const {
  Symbol element = at(cursor);
  if (others) builder.finite(element.ref, others);
  return element;
}

Elements Elements::moved(Ref new_rows, Ref new_columns, const std::function<Cursor(const Cursor&)>& source) const {
  const auto new_at = [old_at = at, source](const Cursor& cursor) { return old_at(source(cursor)); };
  return {new_rows, new_columns, type, new_at, others};
}

Elements Elements::part(Builder& builder, Ref row, Ref column) const {
  const Ref one = builder.constant(1.0);
  return moved(row ? one : rows, column ? one : columns,
               [&builder, whole = Elements{rows, columns}, row, column](const Cursor& inner) {
                 return whole.cursor(builder, row ? row : inner.row, column ? column : inner.column);
               });
}

}  // namespace sheaf::typed

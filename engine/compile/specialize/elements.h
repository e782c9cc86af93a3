// An array as a way to get at its elements, for those whose size is large or known only at run time. The elements may
// lie in memory, or be worked out on the spot, as those of a sequence or of another array's row are.
#pragma once

#include <functional>

#include "engine/compile/specialize/builder.h"
#include "engine/compile/specialize/symbol.h"

namespace sheaf::typed {

// One place in an array, counted from 0. What nothing reads of it is dropped as dead code.
struct Cursor {
  Ref index;
  Ref row;
  Ref column;
};

struct Elements {
  // Doubles that lie row by row from an address on, and that stand for values like `type`.
  static Elements in_memory(Builder& builder, Ref address, Ref rows, Ref columns, const Symbol& type,
                            Site* others = nullptr);

  Ref count(Builder& builder) const { return builder.compute(Op::multiply, rows, columns); }
  Cursor cursor(Builder& builder, Ref index) const;
  Cursor cursor(Builder& builder, Ref row, Ref column) const;
  // The element, after a guard that it has the type.
  Symbol read(Builder& builder, const Cursor& cursor) const;
  // One row, one column or one element. A Ref that is not set takes them all.
  Elements part(Builder& builder, Ref row, Ref column) const;
  // The same elements in another shape, where `source` gives the old place of a new one.
  Elements moved(Ref new_rows, Ref new_columns, const std::function<Cursor(const Cursor&)>& source) const;

  Ref rows;
  Ref columns;
  Symbol type;  // of every element: a number, a boolean, a character or a box
  std::function<Symbol(const Cursor&)> at;
  Site* others = nullptr;  // if set, elements of another type read as NaN, and this is to blame for them
  bool is_range = false;
  bool may_be_single = false;  // where there is one element, the value is that and no array
  Ref doubles;                 // an array of numbers that holds them, if there is one
};

}  // namespace sheaf::typed

// The lowering of operators and functions on arrays that are not taken apart. Each is a loop within the step, or a view
// that needs none. A loop writes bare doubles into an array whose memory serves again in the next step.
#include <cfloat>

#include "engine/compile/specialize/primitives.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;
using routines::Meaning;

uint64_t bits_of(const Symbol& type, bool may_be_single) {
  const Meaning::Kind kind = type.is(Kind::number)      ? Meaning::Kind::number
                             : type.is(Kind::boolean)   ? Meaning::Kind::boolean
                             : type.is(Kind::character) ? Meaning::Kind::character
                                                        : Meaning::Kind::value;
  return std::bit_cast<uint32_t>(Meaning{kind, may_be_single, type.format});
}

bool is_uniform(const Symbol& array) {
  return std::ranges::all_of(array.parts, [&](const Symbol& part) { return part.has_type_of(array.parts[0]); });
}

bool is_logical(Primitive fold) { return fold == Primitive::all || fold == Primitive::any; }

}  // namespace

struct Primitives::Storage {
  Ref array;
  Ref address;  // not set if it holds Values
  Elements shape;
};

Primitives::Storage Primitives::begin_array(Ref rows, Ref columns, const Symbol& type) {
  const Ref array = builder_.add({.operands = {values_.box(Symbol::number(rows)), values_.box(Symbol::number(columns))},
                                  .number = bits_of(type, false),
                                  .routine = routines::begin_array,
                                  .is_pure = true},
                                 true);
  const Shape shape{.type = Type::array, .is_plain = true, .format = type.format};
  return {array, type.is_unboxed() ? values_.contents(array, shape, nullptr) : Ref{}, {rows, columns, type}};
}

void Primitives::store(const Storage& storage, Ref index, const Symbol& element, Site& site) {
  if (storage.address) {
    return builder_.append(
        {.op = Op::store_number, .operands = {storage.address, index, builder_.finite(element.ref, &site)}});
  }
  values_.evaluate({.operands = {storage.array, values_.box(Symbol::number(index)), values_.box_value(element)},
                    .site = &site,
                    .routine = routines::put});
}

Symbol Primitives::end_array(const Storage& storage, bool may_be_single, uint64_t key) {
  const Elements& shape = storage.shape;
  const std::optional<double> count = builder_.known(shape.count(builder_));
  may_be_single &= count.value_or(1) == 1;
  Ref box = storage.array;
  if (may_be_single || !shape.type.is(Kind::number)) {
    box = builder_.add({.operands = {box},
                        .number = bits_of(shape.type, may_be_single),
                        .routine = routines::end_array,
                        .is_pure = true},
                       true);
  }
  if (!storage.address || (may_be_single && count)) return Symbol::boxed(box, key);
  Elements elements = Elements::in_memory(builder_, storage.address, shape.rows, shape.columns, shape.type);
  elements.may_be_single = may_be_single;
  elements.doubles = storage.array;
  return values_.with_elements(box, std::move(elements), key);
}

// The total of the innermost loop. Each of these folds gives a single total back as it is.
Lowered Primitives::fold_on_the_way(Primitive fold, const Symbol& element) {
  if (is_logical(fold) && element.is_numeric()) {
    const Ref total = builder_.carry(builder_.constant(fold == Primitive::all ? 1.0 : 0.0));
    builder_.pass_on(total, builder_.compute(fold == Primitive::all ? Op::both : Op::either, total, truth(element)));
    return Symbol::boolean(total);
  }
  const bool is_total = fold >= Primitive::sum && fold <= Primitive::maximum && element.is(Kind::number);
  if (!is_total && (fold != Primitive::sum_of_products || !element.is_numeric())) return std::nullopt;
  const bool picks = fold == Primitive::minimum || fold == Primitive::maximum;
  const double start = picks ? (fold == Primitive::minimum ? DBL_MAX : -DBL_MAX) : fold == Primitive::product ? 1 : 0;
  const Ref total = builder_.carry(builder_.constant(start), picks);
  builder_.pass_on(total, combine(fold, total, element.ref));
  return Symbol::number(total, picks || fold == Primitive::sum ? element.format : kAutomatic);
}

Symbol Primitives::collect(const Collection& collection, const std::function<Symbol(const Cursor&)>& element) {
  const Elements& shape = collection.shape;
  const Ref index = builder_.open_loop(0, shape.count(builder_), collection.site);
  const bool takes_rows = builder_.known(shape.columns) == 1 && !shape.may_be_single;
  Symbol one = values_.unbox(element(shape.cursor(builder_, index)), takes_rows ? kMaxUnrolled : 1);
  if (one.is(Kind::never)) one = values_.constant(0.0);
  if (one.shape().count() == 1) one = Symbol(one.at(0, 0));
  const bool is_row = one.is(Kind::array) && takes_rows && one.size.rows == 1 && is_uniform(one);
  if (!is_row && (one.is(Kind::array) || !one.is_unboxed())) one = Symbol::boxed(values_.box_value(one), 0);
  one.is_range = false;
  if (Lowered total = fold_on_the_way(collection.fold, one)) {
    builder_.close_loop();
    builder_.finite(total->ref, &collection.site);
    return *total;
  }
  const Ref width = is_row ? builder_.constant(one.size.columns) : shape.columns;
  const Storage storage = builder_.before_loop([&] { return begin_array(shape.rows, width, one.at(0, 0)); });
  for (int i = 0; i < one.shape().columns; ++i) {
    store(storage, is_row ? storage.shape.cursor(builder_, index, builder_.constant(i)).index : index, one.at(0, i),
          collection.site);
  }
  builder_.close_loop();
  return end_array(storage, shape.may_be_single, collection.key);
}

std::optional<Elements> Primitives::elements_of(const Symbol& table, Site& site) {
  if (table.is(Kind::boxed)) {
    std::optional<Elements> elements = values_.as_elements(table, true);
    if (elements && (table.ref.is_invariant() || values_.known_elements(table))) {
      builder_.guard(builder_.compute(Op::less_equal, elements->count(builder_), builder_.constant(kMaxShortArray)),
                     &site);
    }
    return elements;
  }
  const Symbol array = values_.unbox(table, kMaxUnrolled);
  if (!array.is(Kind::array) || !is_uniform(array)) return std::nullopt;
  const Storage storage =
      begin_array(builder_.constant(array.size.rows), builder_.constant(array.size.columns), array.parts[0]);
  for (size_t i = 0; i < array.parts.size(); ++i) store(storage, builder_.constant(i), array.parts[i], site);
  Elements elements =
      Elements::in_memory(builder_, storage.address, storage.shape.rows, storage.shape.columns, array.parts[0]);
  elements.is_range = array.is_range;
  return elements;
}

Ref Primitives::same_length(Ref a, Ref b, Site& site) {
  if (a != b) builder_.guard(builder_.compute(Op::equal, a, b), &site);
  return a.is_constant() ? a : b;
}

Lowered Primitives::broadcast_loop(Symbols arguments, Collection collection, bool needs_many,
                                   const std::function<Symbol(Symbols)>& lower) {
  Site& site = collection.site;
  const auto has_many = [&](const Symbol& argument) { return values_.has_many(argument); };
  if (!values_.array_mode || site.strikes() > 0 || std::ranges::count_if(arguments, has_many) == 0) return std::nullopt;
  const Ref one = builder_.constant(1.0);
  Elements& shape = collection.shape = {.rows = one, .columns = one, .may_be_single = true};
  std::vector<Symbol> operands(arguments.begin(), arguments.end());
  std::vector<std::optional<Elements>> arrays(arguments.size());
  bool is_possible = true;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (has_many(operands[i])) {
      is_possible &= (arrays[i] = elements_of(operands[i], site)).has_value();
    } else {
      is_possible &= values_.require_single(operands[i] = values_.only_element(operands[i].at(0, 0)));
    }
  }
  if (!is_possible) return std::nullopt;
  for (const std::optional<Elements>& array : arrays) {
    if (!array) continue;
    for (Ref Elements::*side : {&Elements::rows, &Elements::columns}) {
      if ((*array).*side != one)
        shape.*side = shape.*side == one ? (*array).*side : same_length(shape.*side, (*array).*side, site);
    }
    if (needs_many) builder_.guard(builder_.compute(Op::less, one, array->count(builder_)), &site);
  }
  if (shape.rows != one && shape.columns != one)
    builder_.guard(builder_.compute(Op::less_equal, shape.count(builder_), builder_.constant(kMaxShortArray)), &site);
  return collect(collection, [&](const Cursor& cursor) {
    const Ref zero = builder_.constant(0.0);
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::optional<Elements>& array = arrays[i];
      if (!array) continue;
      const bool stretches =
          (array->rows == one && shape.rows != one) || (array->columns == one && shape.columns != one);
      const Cursor own =
          array->cursor(builder_, array->rows == one ? zero : cursor.row, array->columns == one ? zero : cursor.column);
      operands[i] = array->read(builder_, stretches ? own : cursor);
    }
    return lower(operands);
  });
}

Symbol Primitives::view(const Builtin& builtin, Symbols arguments, Elements elements, uint64_t key) {
  Instruction call = call_of(builtin, arguments);
  call.is_pure = true;
  return values_.with_elements(values_.evaluate(std::move(call)), std::move(elements), key);
}

Lowered Primitives::sequence(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site) {
  std::vector<Symbol> given(4, values_.constant(1.0));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i != 1 || !values_.is_left_out(arguments[i])) given[i] = values_.unbox(arguments[i]);
  }
  if (!std::ranges::all_of(given, [](const Symbol& number) { return number.is(Kind::number); })) return std::nullopt;
  const auto now = [&](const Symbol& side) { return side.ref.is_invariant() ? builder_.sample(side.ref).number() : 1; };
  if (!(now(given[0]) >= 1 && now(given[1]) >= 1 && now(given[0]) * now(given[1]) <= kMaxShortArray))
    return std::nullopt;
  const Ref limit = builder_.constant(kMaxShortArray);
  Elements elements{position(given[0], limit, site), position(given[1], limit, site),
                    Symbol::number({}, given[2].format)};
  const Ref count = elements.count(builder_);
  builder_.guard(builder_.compute(Op::less_equal, count, limit), &site);
  elements.at = [this, start = given[2], step = given[3].ref](const Cursor& cursor) {
    return Symbol::number(builder_.compute(Op::add, start.ref, builder_.compute(Op::multiply, cursor.index, step)),
                          start.format);
  };
  builder_.finite(elements.at({count}).ref, &site);  // and so are all before it
  return view(builtin, arguments, std::move(elements), key);
}

Lowered Primitives::fold_loop(Primitive primitive, Symbols tables, uint64_t key, Site& site) {
  const bool has_any_order =
      is_logical(primitive) || primitive == Primitive::minimum || primitive == Primitive::maximum;
  if (tables.size() > 1 && !has_any_order) return std::nullopt;
  std::vector<Symbol> totals;
  for (const Symbol& table : tables) {
    if (const Symbol small = values_.unbox(table, kMaxUnrolled); small.is_numeric() || small.is(Kind::array)) {
      totals.push_back(small);
      continue;
    }
    const std::optional<Elements> elements = elements_of(table, site);
    if (!elements || !(is_logical(primitive) ? elements->type.is_numeric() : elements->type.is(Kind::number)))
      return std::nullopt;
    const Ref count = elements->count(builder_);
    if (primitive == Primitive::count || primitive == Primitive::count_all)
      return elements->others ? std::nullopt : Lowered(Symbol::number(count));
    const bool adds = primitive == Primitive::average || primitive == Primitive::sum_of_squares;
    Symbol total = collect({*elements, site, key, adds ? Primitive::sum : primitive}, [&](const Cursor& cursor) {
      const Symbol term = elements->read(builder_, cursor);
      return primitive == Primitive::sum_of_squares ? Symbol::number(builder_.compute(Op::multiply, term.ref, term.ref))
                                                    : term;
    });
    if (primitive == Primitive::average) total.ref = builder_.compute(Op::divide, total.ref, count);
    if (tables.size() == 1) return total;
    totals.push_back(total);
  }
  return fold(primitive, totals);
}

Lowered Primitives::product_loop(Primitive primitive, Symbols tables, uint64_t key, Site& site) {
  std::vector<Elements> arrays;
  for (const Symbol& table : tables) {
    std::optional<Elements> array = elements_of(table, site);
    if (array && (primitive == Primitive::sum_of_products ? array->type.is_numeric() : array->type.is(Kind::number)))
      arrays.push_back(std::move(*array));
  }
  if (arrays.size() != tables.size()) return std::nullopt;
  Elements shape = arrays[0];
  for (const Elements& array : arrays) {
    shape.rows = same_length(shape.rows, array.rows, site);
    shape.columns = same_length(shape.columns, array.columns, site);
  }
  return collect({shape, site, key, Primitive::sum_of_products}, [&](const Cursor& cursor) {
    std::vector<Symbol> factors;
    factors.reserve(arrays.size());
    for (const Elements& array : arrays) factors.push_back(array.read(builder_, cursor));
    return Symbol::number(product_of(primitive, factors));
  });
}

// A long accumulator fails the guard on the size, and is then left to the built-in, which adds to it without a copy.
Lowered Primitives::stack_loop(Symbols blocks, bool side_by_side, uint64_t key, Site& site) {
  if (site.strikes() > 0) return std::nullopt;
  std::vector<Elements> parts;
  for (const Symbol& block : blocks) {
    const Symbol small = values_.unbox(block, kMaxUnrolled);
    if (small.is_numeric() || (small.is(Kind::array) && is_uniform(small))) {
      parts.push_back({builder_.constant(small.shape().rows), builder_.constant(small.shape().columns), small});
    } else if (std::optional<Elements> elements = elements_of(block, site)) {
      parts.push_back(std::move(*elements));
    }
  }
  if (parts.size() != blocks.size()) return std::nullopt;
  Symbol type = parts[0].type.at(0, 0);
  type.is_range = false;
  const auto fits = [&](const Elements& part) { return part.type.at(0, 0).has_type_of(type); };
  if (!type.is_numeric() || !std::ranges::all_of(parts, fits)) return std::nullopt;

  Ref Elements::*const along = side_by_side ? &Elements::columns : &Elements::rows;
  Ref Elements::*const across = side_by_side ? &Elements::rows : &Elements::columns;
  Elements whole = {parts[0].rows, parts[0].columns};
  std::vector<Ref> starts{builder_.constant(0.0)};
  for (const Elements& part : std::span(parts).subspan(1)) {
    starts.push_back(whole.*along);
    whole.*across = same_length(whole.*across, part.*across, site);
    whole.*along = builder_.compute(Op::add, whole.*along, part.*along);
  }
  if (builder_.known(whole.count(builder_)) > kMaxShortArray) return std::nullopt;
  builder_.guard(builder_.compute(Op::less_equal, whole.count(builder_), builder_.constant(kMaxShortArray)), &site);
  const Storage storage = begin_array(whole.rows, whole.columns, type);
  for (size_t i = 0; i < parts.size(); ++i) {
    const Elements& part = parts[i];
    const Ref first = side_by_side ? starts[i] : builder_.compute(Op::multiply, starts[i], whole.columns);
    const auto put = [&](const Cursor& cursor, const Symbol& element) {
      const Ref place = side_by_side ? whole.cursor(builder_, cursor.row, cursor.column).index : cursor.index;
      store(storage, builder_.compute(Op::add, first, place), element, site);
    };
    if (part.at) {
      const Cursor cursor = part.cursor(builder_, builder_.open_loop(0, part.count(builder_), site));
      put(cursor, part.read(builder_, cursor));
      builder_.close_loop();
      continue;
    }
    const Size size = part.type.shape();
    for (int n = 0; n < size.count(); ++n)
      put(part.cursor(builder_, builder_.constant(n)), part.type.at(n / size.columns, n % size.columns));
  }
  return end_array(storage, false, key);
}

Ref Primitives::offset(const Symbol& position, Ref count, Site& site) {
  return builder_.compute(Op::subtract, this->position(position, count, site), builder_.constant(1.0));
}

Lowered Primitives::index_elements(const Builtin& builtin, Symbols arguments, Symbols positions, uint64_t key,
                                   Site& site) {
  const auto is_whole = [&](const Symbol& position) { return builder_.known(position.ref) == 0; };
  const std::optional<Elements> table =
      std::ranges::all_of(positions, is_whole) ? std::nullopt : values_.as_elements(arguments[0], false);
  if (!table) return std::nullopt;
  const Ref zero = builder_.constant(0.0);
  const Ref one = builder_.constant(1.0);
  // Where errors are expected, a position outside an array of numbers gives one, and the step goes on.
  const bool may_miss = values_.expects_errors && table->type.is(Kind::number) && !table->is_range && !table->others &&
                        std::ranges::none_of(positions, is_whole) &&
                        (positions.size() > 1 || table->rows == one || table->columns == one);
  Ref is_inside = one;
  const auto offset = [&](const Symbol& position, Ref count, Site& blamed) {
    if (!may_miss) return this->offset(position, count, blamed);
    const Ref whole = builder_.compute(Op::truncate, builder_.finite(position.ref));
    builder_.guard(builder_.compute(Op::negation, builder_.compute(Op::equal, whole, zero)), &blamed);
    builder_.guard(builder_.compute(Op::less_equal, one, count), &blamed);
    const Ref nearest = builder_.compute(Op::minimum, builder_.compute(Op::maximum, whole, one), count);
    is_inside = builder_.compute(Op::both, is_inside, builder_.compute(Op::equal, nearest, whole));
    return builder_.compute(Op::subtract, nearest, one);
  };
  Cursor cursor;
  if (positions.size() > 1) {
    if (!is_whole(positions[0])) cursor.row = offset(positions[0], table->rows, site);
    if (!is_whole(positions[1])) cursor.column = offset(positions[1], table->columns, site);
    if (!cursor.row && table->rows == one) cursor.row = zero;
    if (!cursor.column && table->columns == one) cursor.column = zero;
    if (cursor.row && cursor.column) cursor = table->cursor(builder_, cursor.row, cursor.column);
  } else if (table->rows != one && builder_.known(table->columns) > 1) {
    builder_.guard(builder_.compute(Op::less, one, table->rows), &site);
    cursor.row = offset(positions[0], table->rows, site);
  } else {
    builder_.guard(builder_.compute(Op::either, builder_.compute(Op::equal, table->rows, one),
                                    builder_.compute(Op::equal, table->columns, one)),
                   &site);
    cursor = table->cursor(builder_, offset(positions[0], table->count(builder_), site));
  }
  if (cursor.index && !table->is_range) {
    Symbol element = table->read(builder_, cursor);
    if (may_miss) element.ref = builder_.select(is_inside, element.ref, builder_.constant(NAN));
    return element;
  }
  Elements part = cursor.index ? table->moved(one, one, [cursor](const Cursor&) { return cursor; })
                               : table->part(builder_, cursor.row, cursor.column);
  if (!cursor.index) builder_.guard(builder_.compute(Op::less, one, part.count(builder_)), &site);
  part.is_range = table->is_range;
  if (part.others) part.others = &site;
  return view(builtin, arguments, std::move(part), key);
}

Lowered Primitives::choose_elements(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site) {
  const bool are_rows = builtin.primitive == Primitive::choose_rows;
  Symbol chosen = values_.unbox(arguments[1]);
  const std::optional<Elements> choices = chosen.is(Kind::number) ? std::nullopt : elements_of(arguments[1], site);
  const std::optional<Elements> table = values_.as_elements(arguments[0], false);
  if (!table || !(choices ? choices->type : chosen).is(Kind::number)) return std::nullopt;
  const Ref lines = are_rows ? table->rows : table->columns;
  if (!choices) {
    if (const std::optional<double> fixed = builder_.known(chosen.ref); fixed <= -1 && fixed)
      chosen.ref = builder_.compute(Op::add, lines, builder_.constant(std::trunc(*fixed) + 1));
    const Ref line = offset(chosen, lines, site);
    return view(builtin, arguments, table->part(builder_, are_rows ? line : Ref{}, are_rows ? Ref{} : line), key);
  }
  const Ref count = choices->count(builder_);
  const Elements shape{are_rows ? count : table->rows, are_rows ? table->columns : count};
  builder_.guard(builder_.compute(Op::less_equal, shape.count(builder_), builder_.constant(kMaxShortArray)), &site);
  return collect({shape, site, key}, [&](const Cursor& cursor) {
    const Symbol choice = choices->read(builder_, choices->cursor(builder_, are_rows ? cursor.row : cursor.column));
    const Ref line = offset(choice, lines, site);
    return table->read(builder_,
                       table->cursor(builder_, are_rows ? line : cursor.row, are_rows ? cursor.column : line));
  });
}

Lowered Primitives::loop_call(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site) {
  const Primitive primitive = builtin.primitive;
  if (primitive == Primitive::sum_of_products || primitive == Primitive::sum_of_squared_differences)
    return product_loop(primitive, arguments, key, site);
  if (is_logical(primitive) || (primitive >= Primitive::sum && primitive <= Primitive::sum_of_squares))
    return fold_loop(primitive, arguments, key, site);
  if (primitive == Primitive::stack_across || primitive == Primitive::stack_down)
    return stack_loop(arguments, primitive == Primitive::stack_across, key, site);
  const bool is_reshaped =
      primitive >= Primitive::transpose && primitive <= Primitive::to_column && arguments.size() == 1;
  const std::optional<Elements> table = is_reshaped ? values_.as_elements(arguments[0], true) : std::nullopt;
  if (!table || table->others) return std::nullopt;
  const Ref one = builder_.constant(1.0);
  const Ref count = table->count(builder_);
  builder_.guard(builder_.compute(Op::less_equal, one, count), &site);
  const bool turns = primitive == Primitive::transpose;
  const auto source = [this, turns, old = Elements{table->rows, table->columns}](const Cursor& cursor) {
    return turns ? old.cursor(builder_, cursor.column, cursor.row) : old.cursor(builder_, cursor.index);
  };
  const Ref rows = turns ? table->columns : primitive == Primitive::to_row ? one : count;
  const Ref columns = turns ? table->rows : primitive == Primitive::to_row ? count : one;
  return view(builtin, arguments, table->moved(rows, columns, source), key);
}

}  // namespace sheaf::typed

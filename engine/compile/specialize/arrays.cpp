// The lowering of folds and of functions on small arrays, which are taken apart into separate values.
#include "engine/compile/specialize/primitives.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;
using routines::Extent;

template <class Element>
Lowered tabulate(Size size, const Element& element) {
  if (size.count() > kMaxUnrolled) return std::nullopt;
  std::vector<Symbol> parts;
  for (int i = 0; i < size.count(); ++i) {
    parts.push_back(element(i / size.columns, i % size.columns));
    parts.back().is_range = false;
  }
  return Symbol::array(size, std::move(parts));
}

Symbols parts_of(const Symbol& table) { return table.is(Kind::array) ? Symbols(table.parts) : Symbols(&table, 1); }

bool holds_only_numbers(const Symbol& table) {
  return std::ranges::all_of(parts_of(table), [](const Symbol& element) { return element.is(Kind::number); });
}

}  // namespace

std::optional<std::vector<Symbol>> Primitives::unbox_all(Symbols arguments) {
  std::vector<Symbol> tables;
  for (const Symbol& argument : arguments) tables.push_back(values_.unbox(argument, kMaxUnrolled));
  const auto is_table = [](const Symbol& table) { return table.is_numeric() || table.is(Kind::array); };
  return std::ranges::all_of(tables, is_table) ? std::optional(tables) : std::nullopt;
}

Ref Primitives::combine(Primitive fold, Ref total, Ref number) {
  if (fold == Primitive::minimum || fold == Primitive::maximum) {
    return builder_.compute(fold == Primitive::minimum ? Op::minimum : Op::maximum, builder_.finite(number),
                            builder_.finite(total));
  }
  if (fold == Primitive::sum_of_squares) number = builder_.compute(Op::multiply, number, number);
  return builder_.compute(fold == Primitive::product ? Op::multiply : Op::add, total, number);
}

Lowered Primitives::fold(Primitive primitive, Symbols tables) {
  std::vector<Symbol> terms;
  for (const Symbol& table : tables) {
    // A boolean counts as a number only where it is given directly.
    const bool is_logical = primitive == Primitive::all || primitive == Primitive::any;
    if (!is_logical && (table.is(Kind::array) || table.is_range) && !holds_only_numbers(table)) return std::nullopt;
    std::ranges::copy(parts_of(table), std::back_inserter(terms));
  }
  if (primitive == Primitive::all || primitive == Primitive::any) {
    Ref result = truth(terms[0]);
    for (const Symbol& term : std::span(terms).subspan(1)) {
      result = builder_.compute(primitive == Primitive::all ? Op::both : Op::either, result, truth(term));
    }
    return Symbol::boolean(result);
  }
  if (primitive == Primitive::count || primitive == Primitive::count_all) {
    for (const Symbol& term : terms) builder_.finite(term.ref);
    return values_.constant(double(terms.size()));
  }
  const Format format = terms[0].format;
  const bool picks = primitive == Primitive::minimum || primitive == Primitive::maximum;
  if (picks && std::ranges::any_of(terms, [&](const Symbol& term) { return term.format != format; }))
    return std::nullopt;
  const bool starts_with_first = picks || primitive == Primitive::product;
  Ref total = starts_with_first ? terms[0].ref : builder_.constant(0.0);
  for (const Symbol& term : std::span(terms).subspan(starts_with_first ? 1 : 0))
    total = combine(primitive, total, term.ref);
  if (primitive == Primitive::average)
    total = builder_.compute(Op::divide, total, builder_.constant(double(terms.size())));
  return Symbol::number(
      total, primitive == Primitive::product || primitive == Primitive::sum_of_squares ? kAutomatic : format);
}

Ref Primitives::product_of(Primitive primitive, Symbols factors) {
  if (primitive == Primitive::sum_of_squared_differences) {
    const Ref difference = builder_.compute(Op::subtract, factors[0].ref, factors[1].ref);
    return builder_.compute(Op::multiply, difference, difference);
  }
  Ref product = factors[0].ref;
  for (const Symbol& factor : factors.subspan(1)) product = builder_.compute(Op::multiply, product, factor.ref);
  return product;
}

Lowered Primitives::sum_of_products(Primitive primitive, Symbols tables) {
  const Size size = tables[0].shape();
  const auto fits = [&](const Symbol& table) {
    return table.shape() == size && (primitive == Primitive::sum_of_products || holds_only_numbers(table));
  };
  if (!std::ranges::all_of(tables, fits)) return std::nullopt;
  Ref total = builder_.constant(0.0);
  std::vector<Symbol> factors(tables.size());
  for (int i = 0; i < size.count(); ++i) {
    std::ranges::transform(tables, factors.begin(), [&](const Symbol& table) { return parts_of(table)[i]; });
    total = builder_.compute(Op::add, total, product_of(primitive, factors));
  }
  return Symbol::number(total);
}

Lowered Primitives::matrix_product(const Symbol& left, const Symbol& right) {
  const int inner = left.shape().columns;
  if (inner != right.shape().rows || !holds_only_numbers(left) || !holds_only_numbers(right)) return std::nullopt;
  return tabulate({left.shape().rows, right.shape().columns}, [&](int row, int column) {
    Ref total = builder_.constant(0.0);
    for (int k = 0; k < inner; ++k) {
      const Ref product = builder_.compute(Op::multiply, builder_.finite(left.at(row, k).ref),
                                           builder_.finite(right.at(k, column).ref));
      total = builder_.compute(Op::add, total, product);
    }
    return Symbol::number(total);
  });
}

Lowered Primitives::stack(Symbols blocks, bool side_by_side) {
  int Size::*const along = side_by_side ? &Size::columns : &Size::rows;
  int Size::*const across = side_by_side ? &Size::rows : &Size::columns;
  Size size;
  size.*across = blocks[0].shape().*across;
  for (const Symbol& block : blocks) {
    if (block.shape().*across != size.*across) return std::nullopt;
    size.*along += block.shape().*along;
  }
  return tabulate(size, [&](int row, int column) {
    int& offset = side_by_side ? column : row;
    const Symbol* block = blocks.data();
    for (; offset >= block->shape().*along; ++block) offset -= block->shape().*along;
    return block->at(row, column);
  });
}

Symbol Primitives::literal(const std::vector<std::vector<Symbol>>& rows, uint64_t key) {
  const auto join = [&](Symbols parts, bool side_by_side, uint64_t own_key) {
    const std::optional<std::vector<Symbol>> blocks = parts.empty() ? std::nullopt : unbox_all(parts);
    if (Lowered joined = blocks ? stack(*blocks, side_by_side) : std::nullopt) return *joined;
    Site& site = values_.site(mix_keys(own_key, Role::speculation));
    if (Lowered joined = parts.empty() ? std::nullopt : stack_loop(parts, side_by_side, own_key, site)) return *joined;
    Instruction instruction{.number = side_by_side, .routine = routines::join_literal};
    for (const Symbol& part : parts) instruction.operands.push_back(values_.box_value(part));
    return Symbol::boxed(values_.evaluate(std::move(instruction)), own_key);
  };
  if (rows.size() == 1) return join(rows[0], rows[0].size() > 1, key);
  std::vector<Symbol> blocks;
  blocks.reserve(rows.size());
  for (const std::vector<Symbol>& row : rows)
    blocks.push_back(row.size() == 1 ? row[0] : join(row, true, mix_keys(key, 16 + blocks.size())));
  return join(blocks, false, key);
}

Lowered Primitives::index_small(const Symbol& table, Symbols positions, Site& site) {
  const Size size = table.shape();
  const Symbol whole = values_.constant(0.0);
  const bool is_along_row = positions.size() == 1 && size.rows == 1;
  const Symbol& row = is_along_row ? whole : positions[0];
  const Symbol& column = is_along_row ? positions[0] : positions.size() > 1 ? positions[1] : whole;

  // Gives the lines that a position may mean, and for each the test that it does. A constant 0 takes them all.
  const auto choices = [&](const Symbol& number, int count) {
    std::vector<Ref> tests;
    if (builder_.known(number.ref) == 0) return tests;
    const Ref chosen = position(number, builder_.constant(double(count)), site);
    for (int line = 1; line <= count; ++line)
      tests.push_back(builder_.compute(Op::equal, chosen, builder_.constant(double(line))));
    return tests;
  };
  const std::vector<Ref> rows = choices(row, size.rows);
  const std::vector<Ref> columns = choices(column, size.columns);
  bool is_uniform = true;
  const auto pick = [&](const std::vector<Ref>& tests, int own, const auto& element) {
    if (tests.empty()) return Symbol(element(own));
    Symbol result = element(0);
    for (size_t line = 1; line < tests.size(); ++line) {
      const Symbol other = element(int(line));
      const std::optional<double> is_chosen = builder_.known(tests[line]);
      is_uniform &= is_chosen || other.has_type_of(result);
      const Ref picked = builder_.select(tests[line], other.ref, result.ref);
      if (is_chosen == 1) result = other;
      result.ref = picked;
    }
    return result;
  };
  Lowered part =
      tabulate({rows.empty() ? size.rows : 1, columns.empty() ? size.columns : 1}, [&](int down, int across) {
        return pick(rows, down, [&](int r) { return pick(columns, across, [&](int c) { return table.at(r, c); }); });
      });
  if (!is_uniform) return std::nullopt;
  return part->size.count() == 1 ? part->parts[0] : part;
}

Lowered Primitives::index(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site) {
  std::vector<Symbol> positions;
  for (const Symbol& argument : arguments.subspan(1))
    positions.push_back(values_.is_left_out(argument) ? values_.constant(0.0) : values_.unbox(argument));
  const auto is_number = [](const Symbol& position) { return position.is(Kind::number); };
  if (positions.empty() || !std::ranges::all_of(positions, is_number)) return std::nullopt;
  const bool is_fixed =
      std::ranges::all_of(positions, [](const Symbol& position) { return position.ref.is_constant(); });
  const bool is_in_memory = arguments[0].is(Kind::boxed) && (!is_fixed || values_.known_elements(arguments[0]));
  const Symbol table = is_in_memory ? arguments[0] : values_.unbox(arguments[0], kMaxUnrolled, false);
  if (!table.is(Kind::array)) return index_elements(builtin, arguments, positions, key, site);
  Lowered result = index_small(table, positions, site);
  if (!result || !table.is_range) return result;
  // Part of a range is a range, which the rest of the formula may want as such.
  const Size size = result->shape();
  const std::optional<Elements> cells = result->is(Kind::array) ? elements_of(*result, site) : std::nullopt;
  if (size.count() > 1 ? !cells || !cells->type.is(Kind::number) : !result->is(Kind::number)) return std::nullopt;
  Symbol cell = result->at(0, 0);
  cell.is_range = false;
  const Ref one = builder_.constant(1.0);
  Elements part = cells ? *cells : Elements{one, one, cell, [cell](const Cursor&) { return cell; }};
  part.is_range = true;
  return view(builtin, arguments, std::move(part), key);
}

Lowered Primitives::choose_lines(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site) {
  if (arguments.size() != 2) return std::nullopt;
  const bool are_rows = builtin.primitive == Primitive::choose_rows;
  const Symbol chosen = values_.unbox(arguments[1]);
  const std::optional<double> fixed = chosen.is(Kind::number) ? builder_.known(chosen.ref) : std::nullopt;
  const Symbol table =
      fixed || !arguments[0].is(Kind::boxed) ? values_.unbox(arguments[0], kMaxUnrolled) : arguments[0];
  if (!table.is(Kind::array) || !chosen.is(Kind::number)) return choose_elements(builtin, arguments, key, site);
  const int count = are_rows ? table.size.rows : table.size.columns;
  const Symbol line = fixed && *fixed <= -1 ? values_.constant(std::trunc(*fixed) + count + 1) : chosen;
  if (builder_.known(line.ref).value_or(1) < 1) return std::nullopt;
  const Symbol all = values_.constant(0.0);
  const Lowered part = index_small(table, {{are_rows ? line : all, are_rows ? all : line}}, site);
  return part && !part->is(Kind::array) ? Symbol::array({1, 1}, {*part}) : part;
}

Lowered Primitives::measure(const Symbol& table, Extent which, Site& site) {
  const bool is_rows = which == Extent::rows;
  if (table.is(Kind::array) || (table.is(Kind::input) && !table.reference && (table.is_array || table.is_range)))
    return values_.constant(double(is_rows ? table.size.rows : table.size.columns));
  // An invariant is measured once, in the setup.
  const bool is_at_hand = table.is(Kind::boxed) && !table.ref.is_invariant();
  if (const std::optional<Elements> elements = is_at_hand ? values_.as_elements(table, false) : std::nullopt)
    return Symbol::number(is_rows ? elements->rows : elements->columns);
  return Symbol::number(values_.number_in(values_.inspect(
      {.operands = {values_.box(table)}, .number = uint64_t(which), .site = &site, .routine = routines::extent})));
}

Lowered Primitives::array_call(const Builtin& builtin, Symbols arguments, uint64_t key, Site& site) {
  const Primitive primitive = builtin.primitive;
  if (primitive == Primitive::row || primitive >= Primitive::filter) return std::nullopt;
  if (primitive == Primitive::sequence) return sequence(builtin, arguments, key, site);
  if (primitive == Primitive::index) return index(builtin, arguments, key, site);
  if (primitive == Primitive::choose_rows || primitive == Primitive::choose_columns)
    return choose_lines(builtin, arguments, key, site);
  if (primitive == Primitive::rows || primitive == Primitive::columns)
    return measure(arguments[0], primitive == Primitive::rows ? Extent::rows : Extent::columns, site);
  if (arguments.empty()) return std::nullopt;
  const std::optional<std::vector<Symbol>> tables = unbox_all(arguments);
  Lowered result = tables ? small_call(primitive, *tables) : std::nullopt;
  return result ? result : loop_call(builtin, arguments, key, site);
}

Lowered Primitives::small_call(Primitive primitive, Symbols tables) {
  const Symbol& first = tables.front();
  const Size size = first.shape();
  switch (primitive) {
    case Primitive::sum_of_products:
    case Primitive::sum_of_squared_differences:
      return sum_of_products(primitive, tables);
    case Primitive::matrix_product:
      return matrix_product(first, tables[1]);
    case Primitive::stack_across:
    case Primitive::stack_down:
      return stack(tables, primitive == Primitive::stack_across);
    case Primitive::transpose:
      if (!first.is(Kind::array)) builder_.finite(first.ref);
      return tabulate({size.columns, size.rows}, [&](int row, int column) { return first.at(column, row); });
    case Primitive::to_row:
    case Primitive::to_column: {
      const int count = int(size.count());
      if (tables.size() > 1) return std::nullopt;
      return tabulate(primitive == Primitive::to_row ? Size{1, count} : Size{count, 1},
                      [&](int row, int column) { return parts_of(first)[row + column]; });
    }
    default:
      return fold(primitive, tables);
  }
}

}  // namespace sheaf::typed

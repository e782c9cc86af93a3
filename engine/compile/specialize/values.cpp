#include "engine/compile/specialize/values.h"

#include "engine/run/evaluator.h"
#include "engine/run/scoped.h"
#include "engine/run/typed/streams.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

constexpr int kMostStrikes = 2;
constexpr int kSamples = 16;
constexpr int kMostRowsAbove = 8;
constexpr uint64_t kResultsAboveKey = 1;

uint64_t bits_of(Shape shape) { return std::bit_cast<uint64_t>(shape); }

}  // namespace

Symbol Values::constant(const Value& value) {
  const Ref ref = builder_.constant(value);
  return value.is_number() || value.is_boolean() ? Symbol::with_tag(ref, value.tag()) : Symbol::boxed(ref, 0);
}

Symbol Values::only_element(Symbol symbol) {
  const Elements* known = known_elements(symbol);
  if (known && !known->is_range && builder_.known(known->count(builder_)) == 1)
    return known->read(builder_, known->cursor(builder_, builder_.constant(0.0)));
  symbol.is_array &= symbol.size.count() > 1;
  return symbol;
}

Instruction Values::placed(Instruction instruction) const {
  instruction.array_mode = array_mode;
  instruction.depth = depth;
  return instruction;
}

Ref Values::inspect(Instruction instruction) {
  if (std::ranges::all_of(instruction.operands, &Ref::is_invariant)) {
    if (const Ref result = builder_.set_up(instruction)) return result;
  }
  return builder_.reuse_before_loops(std::move(instruction), true);
}

Ref Values::evaluate(Instruction instruction) { return builder_.add(placed(std::move(instruction)), true); }

Ref Values::number_in(Ref box) {
  return box.is_invariant() ? box
                            : builder_.reuse({.op = Op::unbox, .operands = {box}, .number = Value(0.0).tag()}, false);
}

Ref Values::contents(Ref box, Shape shape, Site* site) {
  return inspect(
      {.op = Op::contents, .operands = {box}, .number = bits_of(shape), .site = site, .routine = routines::contents});
}

// The contents are an operand so that this goes wherever their check went.
Ref Values::extent(Ref box, Ref contents, routines::Extent which) {
  Instruction extent{
      .op = Op::extent, .operands = {box, contents}, .number = uint64_t(which), .routine = routines::extent};
  return contents.is_invariant() ? builder_.set_up(std::move(extent))
                                 : builder_.reuse_before_loops(std::move(extent), false);
}

Ref Values::fixed(Ref invariant, Site& site) {
  if (invariant.is_constant()) return invariant;
  if (site.strikes() > 0) return {};
  const Ref constant = builder_.constant(builder_.sample(invariant));
  builder_.set_up({.operands = {invariant, constant}, .site = &site, .routine = routines::check_same});
  return constant;
}

Symbol Values::with_elements(Ref box, Elements elements, uint64_t key) {
  // The box may serve other places too, where the elements' locals do not exist.
  const Ref own = builder_.add({.op = Op::copy, .operands = {box}}, true);
  elements_.emplace(own, std::move(elements));
  return Symbol::boxed(own, key);
}

const Elements* Values::known_elements(const Symbol& symbol) const {
  const auto found = symbol.is(Kind::boxed) ? elements_.find(symbol.ref) : elements_.end();
  return found == elements_.end() ? nullptr : &found->second;
}

Ref Values::box(const Symbol& symbol) {
  std::vector<Ref> parts;
  parts.reserve(symbol.parts.size());
  for (const Symbol& part : symbol.parts) parts.push_back(box(part));
  switch (symbol.kind) {
    case Kind::never:
      return builder_.constant({});
    case Kind::boxed:
      return symbol.ref;
    case Kind::number:
    case Kind::boolean:
      builder_.finite(symbol.ref);
      if (const std::optional<double> number = builder_.known(symbol.ref)) {
        return builder_.constant(std::isfinite(*number) ? tagged(symbol.tag(), *number) : Value());
      }
      if (!symbol.ref.is_invariant())
        return builder_.reuse({.op = Op::box, .operands = {symbol.ref}, .number = symbol.tag()}, true);
      if (builder_.sample(symbol.ref).tag() == symbol.tag()) return symbol.ref;
      return inspect({.operands = {symbol.ref}, .number = symbol.tag(), .routine = routines::retag, .is_pure = true});
    case Kind::character:
      return inspect(
          {.operands = {box(Symbol::number(symbol.ref))}, .routine = routines::make_character, .is_pure = true});
    case Kind::array:
      return inspect({.operands = parts,
                      .number = uint64_t(symbol.size.columns),
                      .routine = routines::make_array,
                      .is_pure = true});
    case Kind::closure: {
      Instruction make{.operands = parts, .routine = routines::make_closure, .data = symbol.code, .is_pure = true};
      return symbol.reads_row ? builder_.reuse(std::move(make), true) : inspect(std::move(make));
    }
    case Kind::input:
      break;
  }
  if (symbol.reference)
    return builder_.reuse({.routine = routines::reference, .data = symbol.reference, .is_pure = true}, true);
  if (!symbol.is_range && !symbol.is_array) return builder_.stream(symbol.stream);
  return builder_.reuse({.number = uint64_t(symbol.stream.input), .routine = routines::argument, .is_pure = true},
                        true);
}

Ref Values::box_value(const Symbol& symbol) {
  if (!symbol.is(Kind::input) || symbol.size.count() > 1) return box(symbol);
  const std::optional<Range> cell =
      symbol.reference ? cells_of(symbol.stream, request_.loop, request_.step, 1) : std::nullopt;
  const bool is_own_column =
      cell && cell->sheet == request_.loop.first_cell.sheet && cell->left == request_.loop.first_cell.column;
  const Symbol number = is_own_column ? unbox(symbol) : symbol;
  return number.is_numeric() ? box(number) : builder_.stream(symbol.stream);
}

std::optional<Shape> Values::shape_of_stream(const Stream& stream, uint64_t key) {
  Site& seen = site(key);
  if (seen.strikes() >= kMostStrikes) return std::nullopt;
  const CellSource& cells = request_.evaluator.cells();
  const int count = int(std::min<int64_t>(kSamples, request_.loop.size.count() - request_.step));
  double room[2 * kSamples];
  const auto* samples =
      static_cast<const Value*>(fetch(stream, request_.loop, request_.step, count, cells, true, room));
  for (int i = 0; samples && i < count; ++i) seen.note(Shape::of(samples[i], cells));
  return seen.is_unseen() ? Shape{.type = Type::number} : seen.usual();
}

std::optional<Shape> Values::shape_of(const Symbol& symbol) {
  if (symbol.is(Kind::input)) {
    return symbol.size.count() == 1 && !symbol.is_array ? shape_of_stream(symbol.stream, mix_keys(symbol.key, 0))
                                                        : std::nullopt;
  }
  if (!symbol.is(Kind::boxed)) return std::nullopt;
  if (const Elements* known = known_elements(symbol)) {
    const auto side = [&](Ref length) {
      const double fixed = builder_.known(length).value_or(0);
      return uint8_t(fixed <= kMaxUnrolled ? fixed : 0);
    };
    const bool is_plain = known->type.is(Kind::number);
    const Shape shape{Type::array,       known->is_range,     is_plain, false, known->type.format,
                      side(known->rows), side(known->columns)};
    const bool is_cell = shape.is_range && shape.rows * shape.columns == 1;
    return is_cell ? Shape{.type = Type::number, .is_range = true, .format = shape.format} : shape;
  }
  Site& seen = site(symbol.key);
  const int strikes = symbol.ref.is_constant() ? 0 : seen.strikes();
  // An array has one more assumption to give up than the others.
  const auto unless_struck = [&](std::optional<Shape> shape) {
    return shape && strikes < kMostStrikes + int{shape->type == Type::array} ? shape : std::nullopt;
  };
  if (strikes > kMostStrikes) return std::nullopt;
  if (symbol.ref.is_invariant()) {
    const Shape exact = Shape::of(builder_.sample(symbol.ref), request_.evaluator.cells());
    Shape shape = strikes == 0 ? exact : strikes == 1 ? exact.without_length() : exact.without_size();
    shape.is_long = exact.is_long;
    return unless_struck(shape);
  }
  if (!seen.is_unseen()) return unless_struck(seen.usual());
  if (request_.may_observe) {
    builder_.reuse({.operands = {symbol.ref}, .site = &seen, .routine = routines::observe}, true);
    ++observations_;
  }
  return std::nullopt;
}

std::optional<Values::Expected> Values::expect(const Symbol& symbol, bool may_read,
                                               const std::function<bool(Shape)>& is_wanted) {
  const std::optional<Shape> shape = shape_of(symbol);
  if (!shape || !is_wanted(*shape)) return std::nullopt;
  if (symbol.is(Kind::input)) return Expected{builder_.stream(symbol.stream), *shape, &site(mix_keys(symbol.key, 0))};
  Site* seen = &site(symbol.key);
  if (!shape->is_range) return Expected{symbol.ref, *shape, seen};
  Instruction read{
      .operands = {symbol.ref}, .number = bits_of(*shape), .site = seen, .routine = routines::read_finished};
  if (symbol.ref.is_invariant() || !may_read) return Expected{inspect(std::move(read)), *shape, seen};
  read.routine = routines::read;
  return Expected{builder_.reuse(placed(std::move(read)), true), *shape, seen};
}

std::optional<Symbol> Values::result_above(int rows) {
  TypedProgram& program = builder_.program();
  if (rows < 1 || rows > kMostRowsAbove || is_in_function || site(kResultsAboveKey).strikes() > 0) return std::nullopt;
  const Cell first = request_.loop.first_cell;
  const Cell above{first.sheet, first.row + int(request_.step) - 1, first.column};
  const CellSource& cells = request_.evaluator.cells();
  if (above.row < 0 || !cells.is_finished(Range::of(above)) || !cells.peek(above).is_number()) return std::nullopt;
  while (std::ssize(results_above_) < rows) {
    const Coordinate row{Coordinate::Kind::relative, -1 - int(results_above_.size())};
    const Coordinate column{Coordinate::Kind::relative, 0};
    results_above_.push_back(program.carried.size());
    program.carried.push_back({builder_.new_local(false, true),
                               {},
                               builder_.new_state(),
                               cells.peek(above).tag(),
                               {.reference = {first.sheet, {row, column, row, column}}}});
  }
  const Carried& carried = program.carried[results_above_[rows - 1]];
  return Symbol::with_tag(carried.current, carried.tag);
}

bool Values::carry_results(const Symbol& result) {
  std::vector<Carried>& carried = builder_.program().carried;
  if (!results_above_.empty() && (!result.is(Kind::number) || result.tag() != carried[results_above_[0]].tag)) {
    site(kResultsAboveKey).strike();
    return false;
  }
  for (size_t i = 0; i < results_above_.size(); ++i) {
    carried[results_above_[i]].next = i == 0 ? result.ref : carried[results_above_[i - 1]].current;
  }
  return true;
}

std::optional<Symbol> Values::unbox_element(const Symbol& input, int row, int column) {
  const Loop& loop = request_.loop;
  Stream stream = input.stream;
  stream.row += row;
  stream.column += column;
  if (const std::optional<Range> cell = input.reference ? cells_of(stream, loop, request_.step, 1) : std::nullopt) {
    const int rows_above = loop.first_cell.row + int(request_.step) - cell->top;
    if (cell->sheet == loop.first_cell.sheet && cell->left == loop.first_cell.column) {
      // The formula may be filled into other columns too, where a fixed column is not its own.
      const Reference& written = stream.reference.reference;
      if (!written.column1.is_relative() || !written.column2.is_relative()) builder_.program().only_column = cell->left;
      return result_above(rows_above);
    }
  }
  const uint64_t key = mix_keys(input.key, row * input.size.columns + column);
  const std::optional<Shape> shape = shape_of_stream(stream, key);
  if (!shape || !shape->is_single()) return std::nullopt;
  stream.tag = shape->tag();
  return Symbol::with_tag(builder_.finite(builder_.stream(stream), &site(key)), stream.tag);
}

Symbol Values::unbox_input(const Symbol& input) {
  std::vector<Symbol> parts;
  for (int row = 0; row < input.size.rows; ++row) {
    for (int column = 0; column < input.size.columns; ++column) {
      std::optional<Symbol> part = unbox_element(input, row, column);
      if (!part) return input;
      parts.push_back(std::move(*part));
    }
  }
  Symbol result = parts.size() == 1 && !input.is_array ? parts[0] : Symbol::array(input.size, parts);
  result.is_range = input.is_range;
  return result;
}

Symbol Values::unbox_elements(const Symbol& symbol, const Elements& elements, int most) {
  const std::optional<double> count = builder_.known(elements.count(builder_));
  if (!count || *count > most || !elements.type.is_numeric()) return symbol;
  Symbol result = Symbol::array({int(*builder_.known(elements.rows)), int(*builder_.known(elements.columns))}, {});
  for (int i = 0; i < *count; ++i)
    result.parts.push_back(elements.read(builder_, elements.cursor(builder_, builder_.constant(i))));
  if (elements.is_range && *count == 1) result = Symbol(result.parts[0]);
  result.is_range = elements.is_range;
  return result;
}

// Values of several types often have just one of them in the branch that reads them.
Symbol Values::unbox_in_branch(const Symbol& symbol, int most, bool may_read) {
  const bool is_input = symbol.is(Kind::input);
  if (branch_key == 0 || (is_input ? symbol.size.count() > 1 || symbol.is_array || symbol.reference
                                   : !symbol.is(Kind::boxed) || symbol.ref.is_invariant()))
    return symbol;
  const Site& seen = site(is_input ? mix_keys(symbol.key, 0) : symbol.key);
  if (seen.is_unseen() || seen.usual()) return symbol;
  const Symbol here = Symbol::boxed(box_value(symbol), mix_keys(symbol.key, branch_key));
  const Scoped outside(branch_key, uint64_t{0});
  Symbol result = unbox(here, most, may_read);
  result.is_range |= symbol.is_range;
  return result.is(Kind::boxed) ? symbol : result;
}

Symbol Values::unbox(const Symbol& symbol, int most, bool may_read) {
  if (const Elements* known = known_elements(symbol)) return unbox_elements(symbol, *known, most);
  if (symbol.is(Kind::input)) {
    return unbox_in_branch(symbol.size.count() <= most ? unbox_input(symbol) : symbol, most, may_read);
  }
  const auto is_wanted = [&](Shape shape) {
    return shape.is_single() || (shape.is_small_array() && shape.rows * shape.columns <= most);
  };
  const std::optional<Expected> expected = expect(symbol, may_read, is_wanted);
  if (!expected) return unbox_in_branch(symbol, most, may_read);
  const auto [box, shape, seen] = *expected;
  Symbol result;
  if (shape.is_single() && box.is_invariant()) {
    inspect({.operands = {box}, .number = shape.tag(), .site = seen, .routine = routines::check_tag});
    result = Symbol::with_tag(box, shape.tag());
  } else if (shape.is_single()) {
    result = Symbol::with_tag(
        builder_.reuse({.op = Op::unbox, .operands = {box}, .number = shape.tag(), .site = seen}, false), shape.tag());
  } else {
    const Ref address = contents(box, shape, seen);
    result = Symbol::array({shape.rows, shape.columns}, {});
    for (uint64_t i = 0; i < uint64_t(result.size.count()); ++i) {
      const Ref element = address.is_invariant()
                              ? inspect({.operands = {box}, .number = i, .routine = routines::element, .is_pure = true})
                              : builder_.reuse({.op = Op::load_number, .operands = {address}, .number = i}, false);
      if (element.is_local()) builder_.assume_finite(element);
      result.parts.push_back(Symbol::number(element, shape.format));
    }
  }
  result.is_range = shape.is_range;
  return result;
}

Symbol Values::unbox_unless_range(const Symbol& symbol) {
  const std::optional<Shape> shape = symbol.is(Kind::boxed) ? shape_of(symbol) : std::nullopt;
  const bool is_range = symbol.is_range || (shape && shape->is_range);
  Symbol result = is_range ? symbol : unbox(symbol, kMaxUnrolled);
  return result.is(Kind::input) ? Symbol::boxed(box(result), mix_keys(result.key, 0)) : result;
}

bool Values::is_small(const Symbol& symbol) {
  if (!symbol.is(Kind::boxed)) return true;
  const std::optional<Shape> shape = shape_of(symbol);
  return shape && (shape->type != Type::array || shape->is_small_array());
}

bool Values::is_array(const Symbol& symbol) {
  if (symbol.is(Kind::input)) return symbol.size.count() > 1 || symbol.is_array;
  const std::optional<Shape> shape = shape_of(symbol);
  return shape && shape->type == Type::array;
}

bool Values::has_many(const Symbol& symbol) {
  return symbol.is(Kind::input) || symbol.is(Kind::array) ? symbol.size.count() > 1 : is_array(symbol);
}

bool Values::may_be_indexed(const Symbol& symbol) const {
  constexpr int kFewestRows = 128;
  return symbol.is(Kind::boxed) && symbol.ref.is_invariant() &&
         Table(builder_.sample(symbol.ref), request_.evaluator.cells()).rows() >= kFewestRows;
}

bool Values::is_left_out(const Symbol& argument) const {
  return argument.is(Kind::boxed) && argument.ref.is_constant() && builder_.sample(argument.ref).is_blank();
}

std::optional<Symbol> Values::as_closure(const Symbol& symbol) {
  if (symbol.is(Kind::closure)) return symbol;
  if (!symbol.is(Kind::boxed) || !symbol.ref.is_invariant() || site(symbol.key).strikes() > 0) return std::nullopt;
  if (!builder_.sample(symbol.ref).is_lambda()) return std::nullopt;
  const Code& code = Closure::of(builder_.sample(symbol.ref)).code;
  inspect({.operands = {symbol.ref}, .number = code.id, .site = &site(symbol.key), .routine = routines::check_code});
  Symbol closure{.kind = Kind::closure, .code = &code};
  for (uint64_t i = 0; i < uint64_t(code.capture_count); ++i) {
    const Ref capture = inspect({.operands = {symbol.ref}, .number = i, .routine = routines::capture, .is_pure = true});
    closure.parts.push_back(Symbol::boxed(capture, mix_keys(mix_keys(symbol.key, Role::capture), i)));
  }
  return closure;
}

std::optional<Elements> Values::as_dense_copy(const Symbol& symbol) {
  Site& copied = site(mix_keys(symbol.key, Role::dense));
  copied.is_fickle = true;
  const Value source = builder_.sample(symbol.ref).borrow();
  const CellSource& cells = request_.evaluator.cells();
  if (copied.strikes() > 0 || (source.is_range() && !cells.is_finished(source.range()))) return std::nullopt;
  const Table whole(source, cells);
  const Table table = whole.part(0, 0, whole.filled_size());
  if (table.count() == 0 || table.is_single_value()) return std::nullopt;
  const Value middle = table.at(table.count() / 2);
  if (!middle.is_number()) return std::nullopt;
  const Ref address = builder_.set_up(
      {.operands = {symbol.ref}, .number = middle.tag(), .site = &copied, .routine = routines::dense_contents});
  if (!address) return std::nullopt;
  inspect(
      {.operands = {symbol.ref}, .number = uint64_t(source.type()), .site = &copied, .routine = routines::check_type});
  const auto side = [&](routines::Extent which, int most) {
    const Ref length = extent(symbol.ref, address, which);
    const bool is_fixed = builder_.sample(length).number() <= most;
    const Ref constant = is_fixed ? fixed(length, site(mix_keys(symbol.key, Role::width))) : Ref{};
    return constant ? constant : length;
  };
  Elements elements =
      Elements::in_memory(builder_, address, side(routines::Extent::rows, 1),
                          side(routines::Extent::columns, kMaxUnrolled), Symbol::number({}, middle.format()), &copied);
  elements.is_range = source.is_range();
  return elements;
}

std::optional<Elements> Values::as_elements(const Symbol& symbol, bool only_short) {
  if (const Elements* known = known_elements(symbol)) {
    return only_short && builder_.known(known->count(builder_)) > kMaxShortArray ? std::nullopt : std::optional(*known);
  }
  std::optional<Shape> shape = symbol.is(Kind::boxed) ? shape_of(symbol) : std::nullopt;
  if (!shape || shape->type != Type::array || (only_short && shape->is_long)) return std::nullopt;
  const Ref box = symbol.ref;
  if (box.is_invariant() && (shape->is_range || (!shape->is_plain && !only_short))) {
    if (std::optional<Elements> copy = as_dense_copy(symbol)) return copy;
  }
  if (shape->is_range || (shape->is_long && !shape->is_plain)) return std::nullopt;
  if (box.is_invariant()) shape = shape->without_length();  // or each length would need a version of its own
  const Ref address = contents(box, *shape, &site(symbol.key));
  const Ref rows = shape->rows != 0 ? builder_.constant(shape->rows) : extent(box, address, routines::Extent::rows);
  const Ref columns =
      shape->columns != 0 ? builder_.constant(shape->columns) : extent(box, address, routines::Extent::columns);
  if (shape->is_plain) return Elements::in_memory(builder_, address, rows, columns, Symbol::number({}, shape->format));
  const uint64_t key = mix_keys(symbol.key, Role::element);
  return Elements{rows, columns, Symbol::boxed({}, key), [this, box, key](const Cursor& cursor) {
                    Instruction element{.operands = {box, this->box(Symbol::number(cursor.index))},
                                        .routine = routines::element,
                                        .is_pure = true};
                    return Symbol::boxed(builder_.reuse(std::move(element), true), key);
                  }};
}

bool Values::require_single(const Symbol& symbol) {
  if (symbol.is(Kind::input)) return symbol.size.count() == 1;
  if (!symbol.is(Kind::boxed)) return symbol.is_numeric() || symbol.is(Kind::character);
  const std::optional<Shape> shape = shape_of(symbol);
  if (!shape || shape->type > Type::error || shape->type == Type::range) return false;
  if (!symbol.ref.is_constant() && !known_elements(symbol))
    inspect({.operands = {symbol.ref}, .site = &site(symbol.key), .routine = routines::check_single});
  return true;
}

std::optional<AsciiText> Values::as_text(const Symbol& symbol) {
  const std::optional<Expected> expected =
      expect(symbol, true, [](Shape shape) { return shape.type == Type::text && shape.is_plain; });
  if (!expected) return std::nullopt;
  const Ref address = contents(expected->box, expected->shape, expected->site);
  return AsciiText{expected->box, address, extent(expected->box, address, routines::Extent::bytes)};
}

std::optional<AsciiText> Values::as_digits(const Symbol& number, Site& site) {
  if (!number.is(Kind::number)) return std::nullopt;
  const Ref boxed = number.ref.is_local() ? builder_.reuse_before_loops(
                                                {.op = Op::box, .operands = {number.ref}, .number = number.tag()}, true)
                                          : box(number);
  const Ref text = inspect({.operands = {boxed}, .site = &site, .routine = routines::text_of});
  const Ref address = contents(text, {.type = Type::text, .is_plain = true}, &site);
  return AsciiText{text, address, extent(text, address, routines::Extent::bytes)};
}

}  // namespace sheaf::typed

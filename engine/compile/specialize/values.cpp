#include "engine/compile/specialize/values.h"

#include "engine/run/evaluator.h"
#include "engine/run/typed/routines.h"
#include "engine/run/typed/streams.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

constexpr int kMostStrikes = 2;
constexpr int kSamples = 16;
constexpr int kMostRowsAbove = 8;
constexpr uint64_t kResultsAboveKey = 1;
constexpr uint64_t kDenseRole = 2;
constexpr uint64_t kCaptureRole = 3;

uint64_t bits_of(Shape shape) { return std::bit_cast<uint64_t>(shape); }

}  // namespace

Symbol Values::constant(const Value& value) {
  const Ref ref = builder_.constant(value);
  return value.is_number() || value.is_boolean() ? Symbol::with_tag(ref, value.tag()) : Symbol::boxed(ref, 0);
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

Ref Values::extent(Ref box, uint8_t which, Site& site) {
  return number_in(inspect({.operands = {box}, .number = which, .site = &site, .routine = routines::extent}));
}

Ref Values::box(const Symbol& symbol) {
  std::vector<Ref> parts;
  for (const Symbol& part : std::span(symbol.parts).subspan(symbol.is(Kind::place) ? 1 : 0)) parts.push_back(box(part));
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
      if (symbol.reference)
        return builder_.reuse({.routine = routines::reference, .data = symbol.reference, .is_pure = true}, true);
      if (!symbol.is_range && !symbol.is_array) return builder_.stream(symbol.stream);
      return builder_.reuse({.number = uint64_t(symbol.stream.input), .routine = routines::argument, .is_pure = true},
                            true);
    case Kind::place:
      break;
  }
  return evaluate({.operands = parts, .routine = routines::call_builtin, .data = symbol.builtin});
}

Ref Values::box_value(const Symbol& symbol) {
  if (!symbol.is(Kind::input) || symbol.size.count() > 1 || symbol.is_array) return box(symbol);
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
  Site& seen = site(symbol.key);
  if (!symbol.ref.is_constant() && seen.strikes() >= kMostStrikes) return std::nullopt;
  if (symbol.ref.is_invariant()) {
    const Shape shape = Shape::of(builder_.sample(symbol.ref), request_.evaluator.cells());
    return seen.strikes() > 0 ? shape.without_size() : shape;
  }
  if (!seen.is_unseen()) return seen.usual();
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

Symbol Values::unbox(const Symbol& symbol, int most, bool may_read) {
  if (symbol.is(Kind::input)) return symbol.size.count() <= most ? unbox_input(symbol) : symbol;
  if (symbol.is(Kind::place)) {
    Symbol numbers = symbol.parts[0];
    if (numbers.shape().count() > most) return symbol;
    Symbol::for_each_leaf(numbers, [&](const Symbol& leaf) { builder_.finite(leaf.ref, &site(symbol.key)); });
    numbers.is_range = true;
    return numbers;
  }
  const auto is_wanted = [&](Shape shape) {
    return shape.is_single() || (shape.is_small_array() && shape.rows * shape.columns <= most);
  };
  const std::optional<Expected> expected = expect(symbol, may_read, is_wanted);
  if (!expected) return symbol;
  const auto [box, shape, seen] = *expected;
  Symbol result;
  if (shape.is_single() && box.is_invariant()) {
    inspect({.operands = {box}, .number = shape.tag(), .site = seen, .routine = routines::check_tag});
    result = Symbol::with_tag(box, shape.tag());
  } else if (shape.is_single()) {
    result = Symbol::with_tag(
        builder_.reuse({.op = Op::unbox, .operands = {box}, .number = shape.tag(), .site = seen}, false), shape.tag());
  } else {
    const Ref address =
        inspect({.operands = {box}, .number = bits_of(shape), .site = seen, .routine = routines::contents});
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
  const bool is_range = symbol.is(Kind::place) || symbol.is_range || (shape && shape->is_range);
  Symbol result = is_range ? symbol : unbox(symbol, kMaxUnrolled);
  return result.is(Kind::input) || result.is(Kind::place) ? Symbol::boxed(box(result), mix_keys(result.key, 0))
                                                          : result;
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

std::optional<Symbol> Values::as_closure(const Symbol& symbol) {
  if (symbol.is(Kind::closure)) return symbol;
  if (!symbol.is(Kind::boxed) || !symbol.ref.is_invariant() || site(symbol.key).strikes() > 0) return std::nullopt;
  if (!builder_.sample(symbol.ref).is_lambda()) return std::nullopt;
  const Code& code = Closure::of(builder_.sample(symbol.ref)).code;
  inspect({.operands = {symbol.ref}, .number = code.id, .site = &site(symbol.key), .routine = routines::check_code});
  Symbol closure{.kind = Kind::closure, .code = &code};
  for (uint64_t i = 0; i < uint64_t(code.capture_count); ++i) {
    const Ref capture = inspect({.operands = {symbol.ref}, .number = i, .routine = routines::capture, .is_pure = true});
    closure.parts.push_back(Symbol::boxed(capture, mix_keys(mix_keys(symbol.key, kCaptureRole), i)));
  }
  return closure;
}

std::optional<Matrix> Values::as_dense_matrix(const Symbol& symbol) {
  Site& copied = site(mix_keys(symbol.key, kDenseRole));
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
  return Matrix{symbol.ref, address, middle.format(), &copied, true, source.is_range()};
}

std::optional<Matrix> Values::as_matrix(const Symbol& symbol) {
  const auto is_wanted = [](Shape shape) { return shape.type == Type::array && shape.is_plain && !shape.is_range; };
  if (const std::optional<Expected> expected =
          symbol.is(Kind::boxed) ? expect(symbol, false, is_wanted) : std::nullopt) {
    const auto [box, shape, seen] = *expected;
    const Ref address = inspect(
        {.operands = {box}, .number = bits_of(shape.without_size()), .site = seen, .routine = routines::contents});
    return Matrix{box, address, shape.format, seen};
  }
  return symbol.is(Kind::boxed) && symbol.ref.is_invariant() ? as_dense_matrix(symbol) : std::nullopt;
}

std::optional<AsciiText> Values::as_text(const Symbol& symbol) {
  const std::optional<Expected> expected =
      expect(symbol, true, [](Shape shape) { return shape.type == Type::text && shape.is_plain; });
  if (!expected) return std::nullopt;
  const auto [box, shape, seen] = *expected;
  const Ref address =
      inspect({.operands = {box}, .number = bits_of(shape), .site = seen, .routine = routines::contents});
  // The length may be read only after that check, so it goes wherever the check went.
  Instruction length{.operands = {box, address}, .routine = routines::length, .is_pure = true};
  return AsciiText{address, number_in(inspect(std::move(length)))};
}

}  // namespace sheaf::typed

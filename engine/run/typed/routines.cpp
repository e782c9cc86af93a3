#include "engine/run/typed/routines.h"

#include "engine/builtin/kept_split.h"
#include "engine/run/call.h"
#include "engine/run/elementwise.h"
#include "engine/run/evaluator.h"
#include "engine/run/operations.h"
#include "engine/run/reference_nodes.h"
#include "engine/run/typed/driver.h"
#include "engine/value/coerce.h"
#include "engine/value/in_place.h"
#include "engine/value/sparkline.h"
#include "engine/value/unicode.h"

namespace sheaf::typed {
namespace {

// How many values a site sees before its program is specialised again. A recursion loses its work then, so it waits.
constexpr int kObservations = 16;
constexpr int kObservationsInRecursion = 500;
constexpr int kMostObservations = 2000;

// One call of a routine.
struct Call {
  const Value& operator[](size_t index) const { return *operands[index]; }
  size_t size() const { return instruction.operands.size(); }
  template <class T>
  const T& data() const {
    return *static_cast<const T*>(instruction.data);
  }
  Shape shape() const { return std::bit_cast<Shape>(instruction.number); }
  void borrow_into(Value* values, size_t first = 0) const {
    for (size_t i = first; i < size(); ++i) values[i - first] = operands[i]->borrow();
  }

  Machine& machine;
  Evaluator& evaluator;
  const Instruction& instruction;
  Operands operands;
};

Value failed() { return unevaluated(); }
Value checked(bool holds) { return holds ? Value() : failed(); }
Value address(const void* memory) { return std::bit_cast<double>(memory); }

template <auto kBody>
bool routine(Machine& machine, const Instruction& instruction, Value& result, Operands operands) noexcept {
  try {
    Value value = kBody(Call{machine, machine.evaluator, instruction, operands});
    if (!is_unevaluated(value)) [[likely]] {
      result = std::move(value);
      return true;
    }
    machine.failed = instruction.site;
  } catch (...) {
    machine.thrown = std::current_exception();
  }
  return false;
}

// For a body that throws nothing and gives no owner, so that its slot never needs releasing.
template <auto kBody>
[[gnu::flatten]] bool looking(Machine& machine, const Instruction& instruction, Value& result,
                              Operands operands) noexcept {
  if (!is_unevaluated(*new (&result) Value(kBody(Call{machine, machine.evaluator, instruction, operands}))))
    return true;
  machine.failed = instruction.site;
  return false;
}

// For a body that may evaluate anything, and so needs the evaluator to stand where the tree would have it.
template <auto kBody>
constexpr Routine kEvaluating = routine<[](const Call& call) {
  Evaluator& evaluator = call.evaluator;
  evaluator.set_array_mode(call.instruction.array_mode);
  evaluator.set_depth(int(evaluator.settings().max_depth - call.machine.depth_left + call.instruction.depth));
  Value result = kBody(call);
  if (evaluator.exhausted() || (evaluator.is_offline() && call.machine.loop.kind == Loop::Kind::fill)) return failed();
  result.own();
  return result;
}>;

Value read_cells(const Call& call) {
  const Shape shape = call.shape();
  const Size size = shape.type == Type::array ? Size{shape.rows, shape.columns} : Size{1, 1};
  if (!call[0].is_range() || call[0].range().size() != size) return failed();
  return call.evaluator.dereference(call[0].borrow());
}

Value contents_of(const Value& value, Shape shape) {
  if (shape.type == Type::text) {
    return value.is_text() && value.shared_text().is_ascii() ? address(value.text().data()) : failed();
  }
  if (!value.is_array()) return failed();
  const Array& array = value.array();
  if (array.is_deferred() || (shape.rows != 0 && array.rows() != shape.rows) ||
      (shape.columns != 0 && array.columns() != shape.columns))
    return failed();
  if (!shape.is_plain) return {};
  return array.is_numeric() && array.format() == shape.format ? address(array.numbers().data()) : failed();
}

struct DenseCopy {
  std::vector<double> numbers;
  int64_t steps = 0;  // of the loops that have asked for it
};

// A copy is made only for loops that are long enough to repay it.
Value dense_contents_of(const Call& call) {
  constexpr int64_t kCellsForEachStep = 16;
  const Value& source = call[0];
  const CellSource& cells = call.evaluator.cells();
  const Table table(source, cells);
  if (table.is_single_value() || table.count() == 0 || table.count() > kMaxArraySize) return failed();
  if (source.is_range() && !cells.is_finished(source.range())) return failed();
  const auto copy = call.evaluator.cached<DenseCopy>(table, call.instruction.number);
  if (copy->numbers.empty()) {
    copy->steps += call.machine.loop.size.count();
    if (copy->steps * kCellsForEachStep < table.count() && !call.machine.is_specializing) return failed();
    std::vector<double> numbers(table.count());
    for (size_t i = 0; i < numbers.size(); ++i) {
      const Value value = table.borrow(int(i / table.columns()), int(i % table.columns()));
      numbers[i] = value.tag() == call.instruction.number ? value.number() : NAN;
    }
    copy->numbers = std::move(numbers);
  }
  call.machine.held.push_back(copy);
  return address(copy->numbers.data());
}

Value extent_of(const Call& call) {
  using routines::Extent;
  const auto wanted = Extent(call.instruction.number);
  if (wanted == Extent::bytes) return call[0].text().size();
  const Table table(call[0], call.evaluator.cells());
  return call[0].is_error() ? failed() : Value(wanted == Extent::rows ? table.rows() : table.columns());
}

bool is_single_or_cell(const Value& value) {
  return !value.is_array() && !value.is_lambda() && (!value.is_range() || value.range().is_cell());
}

Value single_value(const Call& call) {
  const Value& value = call[0];
  if (call.instruction.number != 0 && value.is_array() && value.array().count() > 1 && !value.array().may_hold_error())
    return value;
  return is_single_or_cell(value) ? call.evaluator.dereference(value) : failed();
}

Value character_of(double code) {
  const auto byte = char(int(code) & 0x7f);
  return std::string_view(&byte, 1);
}

routines::Meaning meaning_of(const Call& call) {
  return std::bit_cast<routines::Meaning>(uint32_t(call.instruction.number));
}

// For a body that writes its result itself, so that it can use the memory of the last one.
template <auto kBody>
bool renewing(Machine& machine, const Instruction& instruction, Value& result, Operands operands) noexcept {
  try {
    kBody(Call{machine, machine.evaluator, instruction, operands}, result);
    return true;
  } catch (...) {
    machine.thrown = std::current_exception();
    return false;
  }
}

void end_array_into(const Call& call, Value& result) {
  using Kind = routines::Meaning::Kind;
  const routines::Meaning meaning = meaning_of(call);
  const Array& array = call[0].array();
  const auto at = [&](size_t index) {
    if (meaning.kind == Kind::boolean) return Value(array.numbers()[index] != 0);
    return meaning.kind == Kind::character ? character_of(array.numbers()[index]) : array.borrow(index);
  };
  if (meaning.may_be_single && array.count() == 1) {
    result = at(0);
  } else if (meaning.kind == Kind::number || meaning.kind == Kind::value) {
    result = meaning.kind == Kind::number ? call[0].borrow() : finish_values(call[0]);
  } else {
    Value* values = renew_values(result, array.size());
    for (size_t i = 0; i < array.count(); ++i) new (values + i) Value(at(i));
  }
}

// A few characters beyond ASCII, such as the Kelvin sign, fold into it.
[[gnu::noinline]] double key_of_folded(std::string_view text) { return short_text_key(fold_case(text), false); }

Value text_key_of(const Call& call) {
  const bool is_operator = call.instruction.number != 0;
  const CellSource& cells = call.evaluator.cells();
  const bool is_cell = call[0].is_range() && call[0].range().is_cell() && cells.is_finished(call[0].range());
  const Value value = is_cell ? cells.peek(call[0].range().corner()) : call[0].borrow();
  if (value.is_text() && !is_sparkline(value)) return short_text_key(value.text(), is_operator);
  if (value.is_blank()) return short_text_key("", false);
  return is_operator && (value.is_number() || value.is_boolean()) ? Value(kNoShortText) : failed();
}

Value call_any_builtin(const Call& call) {
  const auto& builtin = call.data<Builtin>();
  const Slots arguments(call.size());
  call.borrow_into(arguments.data());
  // `number` holds ready_types of the first eight arguments, a byte for each.
  uint64_t all_ready = call.size() <= 8;
  for (size_t i = 0; all_ready && i < call.size(); ++i)
    all_ready &= call.instruction.number >> (8 * i + int(call[i].type()));
  Frame frame{call.evaluator, nullptr, nullptr};
  return all_ready ? call_ready(builtin, arguments.all(), frame) : call_builtin(builtin, arguments.all(), frame);
}

Value evaluate_subtree(const Call& call) {
  const auto& subtree = call.data<Subtree>();
  const Slots slots(subtree.code->slot_count);
  const Closure closure(*subtree.code);
  for (size_t i = 0; i < call.size(); ++i) {
    const Variable variable = subtree.variables[i];
    (variable.is_capture ? closure.captures[variable.index] : slots[variable.index]) = call[i].borrow();
  }
  Frame frame{call.evaluator, slots.data(), &closure};
  Value result = subtree.node->eval(frame);
  result.own();
  return result;
}

}  // namespace

double short_text_key(std::string_view text, bool ignores_case) {
  constexpr size_t kMostCharacters = 6;
  if (text.size() > kMostCharacters) return ignores_case && !is_ascii(text) ? key_of_folded(text) : kNoShortText;
  uint64_t key = text.size() == 1 ? 0 : text.size();
  for (const char character : text) {
    if (uint8_t(character) >= 0x80) return ignores_case ? key_of_folded(text) : kNoShortText;
    key = key << 8 | uint8_t(ignores_case && character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
  }
  return text.empty() ? 0x100 : double(key);
}

bool Machine::run(const Instruction& instruction) {
  constexpr size_t kUsual = 8;
  const Value* few[kUsual];
  std::vector<const Value*> many(instruction.operands.size() > kUsual ? instruction.operands.size() : 0);
  const Value** operands = many.empty() ? few : many.data();
  for (size_t i = 0; i < instruction.operands.size(); ++i) operands[i] = &(*this)[instruction.operands[i]];
  return instruction.routine(*this, instruction, slots[instruction.result.index], operands);
}

namespace routines {

const Routine argument = routine<[](const Call& call) {
  return call.machine.loop.argument(call.instruction.number, call.machine.first + call.machine.index,
                                    call.evaluator.cells());
}>;

const Routine reference =
    routine<[](const Call& call) { return range_of(call.data<SheetReference>(), call.evaluator); }>;

const Routine output = kEvaluating<[](const Call& call) {
  Evaluator& evaluator = call.evaluator;
  const Loop::Kind kind = call.machine.loop.kind;
  Value& result = call.machine.values[call.machine.index];
  result = kind == Loop::Kind::fill   ? evaluator.as_result(call[0])
           : kind == Loop::Kind::call ? call[0]
                                      : evaluator.dereference(call[0]);
  return Value();
}>;

const Routine observe = routine<[](const Call& call) {
  const int seen = call.instruction.site->note(Shape::of(call[0], call.evaluator.cells()));
  Machine& machine = call.machine;
  const bool recurses = machine.program->functions.size() != 1;
  if (seen < (recurses ? kObservationsInRecursion : kObservations)) return Value();
  machine.has_learnt = true;
  // A site in an inner loop soon has enough, while the others need some more steps.
  return checked(!recurses && machine.index < kObservations - 1 && seen < kMostObservations);
}>;

const Routine check_tag = looking<[](const Call& call) { return checked(call[0].tag() == call.instruction.number); }>;

const Routine check_type =
    looking<[](const Call& call) { return checked(call[0].type() == Type(call.instruction.number)); }>;

const Routine check_same = looking<[](const Call& call) { return checked(identical(call[0], call[1])); }>;
const Routine check_single = looking<[](const Call& call) { return checked(is_single_or_cell(call[0])); }>;

const Routine check_locale = looking<[](const Call& call) {
  return checked(call.evaluator.conventions().locale_key() == call.instruction.number);
}>;

const Routine check_code = looking<[](const Call& call) {
  return checked(call[0].is_lambda() && Closure::of(call[0]).code.id == call.instruction.number);
}>;

const Routine capture = looking<[](const Call& call) {
  return (call.size() != 0 ? Closure::of(call[0]) : *call.machine.loop.closure)
      .captures[call.instruction.number]
      .borrow();
}>;

const Routine read = kEvaluating<read_cells>;

const Routine read_finished = routine<[](const Call& call) {
  return call[0].is_range() && call.evaluator.cells().is_finished(call[0].range()) ? read_cells(call) : failed();
}>;

const Routine contents = looking<[](const Call& call) { return contents_of(call[0], call.shape()); }>;
const Routine dense_contents = routine<dense_contents_of>;

const Routine element = looking<[](const Call& call) {
  return call[0].array().borrow(call.size() == 1 ? call.instruction.number : size_t(call[1].number()));
}>;

const Routine line = routine<[](const Call& call) {
  Table part(call[0], call.evaluator.cells());
  if (call[1].number() >= 0) part = part.row(int(call[1].number()));
  if (call[2].number() >= 0) part = part.column(int(call[2].number()));
  return part.to_value();
}>;

const Routine extent = looking<extent_of>;
const Routine check_not_available =
    looking<[](const Call& call) { return checked(call[0].error().kind == ErrorKind::na); }>;

const Routine text_of = routine<[](const Call& call) {
  return std::isfinite(call[0].number()) ? to_text(call[0], call.evaluator.conventions()) : failed();
}>;

const Routine text_key = routine<text_key_of>;

const Routine truth = kEvaluating<[](const Call& call) {
  Value value = single_value(call);
  if (!is_unevaluated(value)) value = to_boolean(value);
  return value.is_boolean() ? value : failed();
}>;

const Routine single = kEvaluating<single_value>;

const Routine keep = renewing<[](const Call& call, Value& result) {
  if (!result.is_same_as(call[0])) result = call[0];
}>;
const Routine retag = looking<[](const Call& call) { return tagged(call.instruction.number, call[0].number()); }>;

const Routine make_array = renewing<[](const Call& call, Value& result) {
  const int columns = int(call.instruction.number);
  const Size size{int(call.size()) / columns, columns};
  if (std::all_of(call.operands, call.operands + call.size(),
                  [](const Value* element) { return element->is_plain_number(); })) {
    double* numbers = renew_numbers(result, size, kAutomatic);
    for (size_t i = 0; i < call.size(); ++i) numbers[i] = call[i].number();
    return;
  }
  ArrayBuilder builder(size);
  for (size_t i = 0; i < call.size(); ++i) builder.push(call[i]);
  result = builder.finish();
}>;

const Routine make_closure = routine<[](const Call& call) {
  auto* made = new Closure(call.data<Code>());
  for (size_t i = 0; i < call.size(); ++i) made->captures[i] = call[i];
  return Value::adopt(Type::lambda, made);
}>;

const Routine make_character = looking<[](const Call& call) { return character_of(call[0].number()); }>;

const Routine substring = routine<[](const Call& call) {
  const std::string_view text = call[0].text();
  const auto within = [&](const Value& count) { return size_t(std::min(count.number(), double(text.size()))); };
  return Value(text.substr(within(call[1]), within(call[2])));
}>;

const Routine random = routine<[](const Call& call) { return Value(call.evaluator.random()); }>;

const Routine begin_array = renewing<[](const Call& call, Value& result) {
  const Size size{int(call[0].number()), int(call[1].number())};
  const Meaning meaning = meaning_of(call);
  meaning.kind == Meaning::Kind::value ? void(renew_values(result, size))
                                       : void(renew_numbers(result, size, meaning.format));
}>;

const Routine put = kEvaluating<[](const Call& call) {
  const Value& given = call[2];
  const bool is_wrapped = given.is_array() && given.array().count() == 1;
  if (!is_wrapped && !is_single_or_cell(given)) return failed();
  Value element = is_wrapped ? given.array().at(0) : call.evaluator.dereference(given);
  element.own();
  const_cast<Value&>(call[0].array().values()[size_t(call[1].number())]) = std::move(element);
  return Value();
}>;

const Routine end_array = renewing<end_array_into>;

const Routine call_builtin = kEvaluating<call_any_builtin>;

const Routine operate = kEvaluating<[](const Call& call) {
  Value a = call[0].borrow();
  Value b = call.size() == 2 ? call[1].borrow() : Value();
  Frame frame{call.evaluator, nullptr, nullptr};
  return sheaf::operate(Operator(call.instruction.number), a, b, frame);
}>;

const Routine concatenate = [](Machine& machine, const Instruction& instruction, Value& result,
                               Operands operands) noexcept {
  constexpr size_t kShort = 256;
  const auto is_plain = [](const Value& value) { return value.is_text() && !value.shared_text().is_sparkline(); };
  if (!is_plain(*operands[0]) || !is_plain(*operands[1]) ||
      operands[0]->text().size() + operands[1]->text().size() > kShort)
    return operate(machine, instruction, result, operands);
  return routine<[](const Call& call) {
    if (call[0].text().empty() || call[1].text().empty()) return call[call[0].text().empty() ? 1 : 0];
    char room[kShort];
    const size_t first = call[0].text().copy(room, kShort);
    return Value(std::string_view(room, first + call[1].text().copy(room + first, kShort - first)));
  }>(machine, instruction, result, operands);
};

// The pieces are borrowed from the text, which outlives the step. With a delimiter of one byte, no call is needed.
const Routine split = [](Machine& machine, const Instruction& instruction, Value& result, Operands operands) noexcept {
  const Value& text = *operands[0];
  const Value& delimiter = *operands[1];
  const uint64_t variant = split_variant(machine.evaluator.conventions());
  const Value* pieces = text.is_text() && delimiter.is_text() && delimiter.text().size() == 1
                            ? text.shared_text().find_split({delimiter.text().data(), 1}, variant)
                            : nullptr;
  if (!pieces) [[unlikely]]
    return call_builtin(machine, instruction, result, operands);
  result = pieces->borrow();
  return true;
};

const Routine join_literal = kEvaluating<[](const Call& call) {
  const Slots parts(call.size());
  call.borrow_into(parts.data());
  Value joined = sheaf::join_literal(parts.all(), call.instruction.number != 0, call.evaluator);
  return joined.is_error() ? failed() : joined;
}>;

const Routine elementwise = kEvaluating<[](const Call& call) {
  const Slots inputs(call.size());
  call.borrow_into(inputs.data());
  Value result = apply_elementwise(call.data<Elementwise>(), inputs.all(), call.evaluator);
  result.own();
  return result;
}>;

const Routine apply = kEvaluating<[](const Call& call) {
  if (!call[0].is_lambda() || Closure::of(call[0]).code.parameters.size() != call.size() - 1) return failed();
  const Closure& callee = Closure::of(call[0]);
  const Slots slots(callee.code.slot_count);
  call.borrow_into(slots.data(), 1);
  const bool may_recurse =
      callee.code.may_recurse.load(std::memory_order_relaxed) && call.machine.loop.kind != Loop::Kind::call;
  return may_recurse ? call_recursive(call.evaluator, callee.code, slots.data(), &callee)
                     : call.evaluator.call(callee.code, slots.data(), &callee);
}>;

const Routine evaluate = kEvaluating<evaluate_subtree>;

const Routine evaluate_invariant = kEvaluating<[](const Call& call) {
  const Effects before = call.evaluator.effects();
  Value result = evaluate_subtree(call);
  const Effects after = call.evaluator.effects();
  const bool is_of_one_row = call.machine.loop.kind == Loop::Kind::fill && after.own_cell != before.own_cell;
  return is_of_one_row || after.volatile_calls != before.volatile_calls ? failed() : result;
}>;

}  // namespace routines
}  // namespace sheaf::typed

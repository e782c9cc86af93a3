#include "engine/compile/specialize/specializer.h"

#include "engine/compile/specialize/lowering.h"
#include "engine/run/evaluator.h"
#include "engine/run/typed/routines.h"
#include "engine/run/typed/streams.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

constexpr int kMostAttempts = 40;
constexpr int kFuel = 3000;  // the most expressions that one program lowers
constexpr uint64_t kStateKey = 6;
constexpr uint64_t kInputKey = 7;
constexpr uint64_t kCaptureKey = 8;
constexpr size_t kStateGuess = 0;

Symbol type_of(const Value& value) {
  const auto is_numeric = [](const Value& one) { return one.is_number() || one.is_boolean(); };
  const Ref any{Ref::Space::local};
  if (is_numeric(value)) return Symbol::with_tag(any, value.tag());
  if (!value.is_array() || value.array().count() == 0 || value.array().count() > kMaxUnrolled)
    return Symbol::boxed(any, 0);
  Symbol array = Symbol::array(value.array().size(), {});
  for (size_t i = 0; i < value.array().count(); ++i) {
    if (!is_numeric(value.array().borrow(i))) return Symbol::boxed(any, 0);
    array.parts.push_back(type_of(value.array().borrow(i)));
  }
  return array;
}

}  // namespace

void Guesses::correct(size_t id, const Symbol& found) {
  Guess& guess = guesses_.at(id);
  const bool is_usable = found.is_numeric() || found.is(Kind::array);
  guess.type = guess.corrections++ == 0 && is_usable ? found : Symbol::boxed({Ref::Space::local}, 0);
}

Lowering::Lowering(const Request& request, Guesses& guesses)
    : request_(request),
      loop_(request.loop),
      guesses_(guesses),
      builder_(request),
      values_(request, builder_),
      primitives_(builder_, values_),
      fuel_(kFuel) {}

Symbol Lowering::parameter(size_t input) {
  const Input& from = loop_.inputs[input];
  const uint64_t key = mix_keys(kInputKey, input);
  Instruction argument{.number = input, .routine = routines::argument, .is_pure = true};
  if (from.kind == Input::Kind::uniform) return Symbol::boxed(builder_.set_up(std::move(argument)), key);
  const Size size = from.kind == Input::Kind::rows      ? Size{1, from.size.columns}
                    : from.kind == Input::Kind::columns ? Size{from.size.rows, 1}
                                                        : Size{1, 1};
  if (size.count() == 0 || size.count() > kMaxUnrolled)
    return Symbol::boxed(builder_.add(std::move(argument), true), key);
  return {.kind = Kind::input,
          .size = size,
          .key = key,
          .is_range = from.source.is_range(),
          .is_array = from.kind != Input::Kind::elements && from.source.is_array(),
          .stream = {.input = int(input)}};
}

Symbol Lowering::fresh(Symbol type, const std::function<Ref(const Symbol& leaf)>& make) {
  type.is_range = false;
  Symbol::for_each_leaf(type, [&](Symbol& leaf) { leaf.ref = make(leaf); });
  return type;
}

Symbol Lowering::accumulator() {
  TypedProgram& program = builder_.program();
  program.state_site = &values_.site(mix_keys(kStateKey, 0));
  const Symbol& type =
      guesses_.type(kStateGuess, type_of(program.state_site->strikes() == 0 ? *loop_.accumulator : Value()));
  if (type.is(Kind::boxed)) return Symbol::boxed(program.boxed_state = builder_.new_state(), kStateKey);
  if (type.is(Kind::array)) program.state_size = type.size;
  return fresh(type, [&](const Symbol& leaf) {
    return program.carried.emplace_back(Carried{builder_.new_accumulator(), {}, builder_.new_state(), leaf.tag()})
        .current;
  });
}

void Lowering::pass_on(const Symbol& state, const Symbol& result) {
  TypedProgram& program = builder_.program();
  if (state.is(Kind::boxed))
    return builder_.append({.result = state.ref, .operands = {values_.box(result)}, .routine = routines::keep});
  const Symbol& next = result.is(Kind::never) ? state : result;
  if (!next.has_type_of(state)) {
    guesses_.correct(kStateGuess, next);
    must_repeat_ = true;
    return;
  }
  size_t index = 0;
  Symbol::for_each_leaf(next, [&](const Symbol& leaf) { program.carried[index++].next = leaf.ref; });
}

void Lowering::give(Symbol result) {
  if (result.is(Kind::never)) result = values_.constant(0.0);
  if (loop_.kind != Loop::Kind::call) {
    const Symbol single = values_.unbox(result);
    if (single.shape().count() == 1 && single.is_unboxed()) result = single.at(0, 0);
  }
  if (loop_.format && result.is(Kind::number)) result.format = *loop_.format;
  must_repeat_ |= !values_.carry_results(result);
  if (!result.is_numeric()) {
    const bool is_read = loop_.kind != Loop::Kind::call;
    values_.evaluate(
        {.operands = {is_read ? values_.box_value(result) : values_.box(result)}, .routine = routines::output});
    return;
  }
  function_->results = {builder_.finite(result.ref)};
  builder_.program().output_tag = result.tag();
}

// SUM(A$1:A5) and its like, wherever it stands in a fill, is its value in the row above with one more cell.
Lowered Lowering::running_total(const Expression& e) {
  const Primitive fold = e.builtin->primitive;
  if (loop_.kind != Loop::Kind::fill || values_.is_in_function || fold < Primitive::sum || fold > Primitive::maximum)
    return std::nullopt;
  if (e.children.size() != 1 || e.children[0].kind != Expression::Kind::reference) return std::nullopt;
  const SheetReference& summed = e.children[0].reference;
  const auto& [top, left, bottom, right, is_cell] = summed.reference;
  if (top.kind != Coordinate::Kind::absolute || !bottom.is_relative() || summed.reference.is_open())
    return std::nullopt;

  Symbol last{.kind = Kind::input,
              .size = {1, 1},
              .key = key_of(e.children[0]),
              .is_range = true,
              .reference = &summed,
              .stream = {.source = Stream::Source::cell, .reference = {summed.sheet, {bottom, left, bottom, right}}}};
  if (!cells_of(last.stream, loop_, request_.step, 1)) return std::nullopt;
  // Every row must add its cell, whichever branches it takes.
  Builder::Suspended branches = builder_.suspend(1);
  const Symbol number = values_.unbox(last);
  Lowered total;
  if (number.is(Kind::number)) {
    Carried carried{builder_.new_local(false, true), {}, builder_.new_state(), 0, last.stream, top.value, e.node};
    --carried.cell.reference.reference.row1.value;
    --carried.cell.reference.reference.row2.value;
    carried.next = builder_.finite(primitives_.combine(fold, carried.current, number.ref));
    total = Symbol::number(carried.next, fold == Primitive::product ? kAutomatic : number.format);
    carried.tag = total->tag();
    builder_.program().carried.push_back(carried);
  }
  builder_.resume(std::move(branches));
  return total;
}

std::unique_ptr<TypedProgram> Lowering::run() {
  TypedProgram& program = builder_.program();
  function_ = &program.functions.emplace_back();
  values_.array_mode = request_.evaluator.in_array_mode();
  builder_.open();

  Symbol closure{.kind = Kind::closure, .code = &loop_.code};
  for (uint64_t i = 0; i < uint64_t(loop_.code.capture_count); ++i) {
    const Ref capture = builder_.set_up({.number = i, .routine = routines::capture, .is_pure = true});
    closure.parts.push_back(Symbol::boxed(capture, mix_keys(kCaptureKey, i)));
  }
  std::vector<Symbol> arguments;
  if (loop_.is_fold()) arguments.push_back(state_ = accumulator());
  for (size_t i = 0; i < loop_.inputs.size(); ++i) arguments.push_back(parameter(i));

  const bool is_call = loop_.kind != Loop::Kind::fill && loop_.kind != Loop::Kind::elementwise;
  const Use use{!loop_.is_fold() && loop_.kind != Loop::Kind::call, loop_.kind == Loop::Kind::reduce};
  Symbol result = enter(closure, std::move(arguments), 0, use, is_call ? 1 : 0);
  if (state_.is(Kind::boxed)) {
    values_.observe(result);  // so that a later program may find a better type
  } else if (!use.is_read) {
    result = values_.unbox_unless_range(result);
  }
  if (loop_.kind != Loop::Kind::reduce) give(result);
  if (loop_.is_fold()) pass_on(state_, result);
  if (must_repeat_ || is_hopeless_ || (loop_.kind == Loop::Kind::call && recursives_.empty())) return nullptr;

  // Carried numbers move on all at once, so one that takes another's value takes a copy.
  for (Carried& carried : program.carried) {
    builder_.finite(carried.next);
    const auto is_source = [&](const Carried& other) { return &other != &carried && other.current == carried.next; };
    if (std::ranges::any_of(program.carried, is_source))
      carried.next = builder_.add({.op = Op::copy, .operands = {carried.next}}, false);
  }
  function_->body = builder_.close();
  std::unique_ptr<TypedProgram> finished = builder_.finish();
  return finished->streams.size() <= kMaxStreams ? std::move(finished) : nullptr;
}

std::unique_ptr<TypedProgram> specialize(const Request& request) {
  Guesses guesses;
  Evaluator& evaluator = request.evaluator;
  const bool array_mode = evaluator.in_array_mode();
  const int depth = evaluator.depth();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    Lowering lowering(request, guesses);
    std::unique_ptr<TypedProgram> program = lowering.run();
    if (!lowering.must_repeat()) return program;
    evaluator.set_array_mode(array_mode);
    evaluator.set_depth(depth);
  }
  return nullptr;
}

}  // namespace sheaf::typed

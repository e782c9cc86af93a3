// The lowering of calls: inlined as a rule, and as functions of the program where they recurse.
#include "engine/compile/specialize/lowering.h"
#include "engine/run/typed/routines.h"

namespace sheaf::typed {
namespace {

using Kind = Symbol::Kind;

constexpr size_t kMostFunctions = 8;
constexpr int kMostNestedCopies = 6;  // of one lambda, each with other captures
constexpr int kMostUnrolled = 160;    // expressions
constexpr uint64_t kFunctionKey = 10;

struct Bulk {
  int expressions = 0;
  int calls = 0;
};

void measure(const Expression& e, Bulk& bulk) {
  ++bulk.expressions;
  bulk.calls += e.kind == Expression::Kind::call || e.kind == Expression::Kind::apply;
  for (size_t i = 0; i < e.children.size() && bulk.expressions <= kMostUnrolled; ++i) measure(e.children[i], bulk);
}

// A small function takes in some levels of itself. That saves calls, and returns that the processor cannot foresee.
bool can_unroll(const Code& code, int levels) {
  Bulk bulk;
  measure(*code.source, bulk);
  int copies = 1;
  for (int level = 0; level < levels && copies <= kMostUnrolled; ++level) copies = 1 + copies * bulk.calls;
  return copies * bulk.expressions <= kMostUnrolled;
}

// Whether a function made for `formal` can take `actual`. If so, `passed` gains what its parameters get.
bool accepts(const Symbol& formal, const Symbol& actual, std::vector<const Symbol*>& passed) {
  if (formal.is_invariant()) return formal.is_same_as(actual);
  if (formal.kind != actual.kind || formal.format != actual.format || formal.size != actual.size ||
      formal.code != actual.code)
    return false;
  if (formal.ref) passed.push_back(&actual);
  return std::ranges::equal(formal.parts, actual.parts,
                            [&](const Symbol& a, const Symbol& b) { return accepts(a, b, passed); });
}

}  // namespace

Symbol Lowering::enter(const Symbol& closure, std::vector<Symbol> arguments, uint64_t key, Use use, int depth) {
  Activation activation{*closure.code, std::move(arguments), closure.parts, mix_keys(key, closure.code->id), frame_};
  activation.slots.resize(closure.code->slot_count);
  const Scoped current(frame_, &activation);
  const Scoped deeper(values_.depth, values_.depth + depth);
  function_->depth = std::max(function_->depth, values_.depth);
  return lower(*closure.code->source, use);
}

Symbol Lowering::apply(const Symbol& callee, std::vector<Symbol> arguments, uint64_t key, Use use) {
  if (callee.is(Kind::closure) && callee.code->source && callee.code->parameters.size() == arguments.size()) {
    int copies = 0;
    int recursions = 0;
    const Activation* outer = nullptr;
    for (const Activation* frame = frame_; frame; frame = frame->caller) {
      if (&frame->code != callee.code) continue;
      ++copies;
      if (!std::ranges::equal(frame->captures, callee.parts, &Symbol::is_same_as)) continue;
      ++recursions;
      outer = frame;
    }
    const bool unrolls =
        recursions > 0 && values_.is_in_function && !use.is_result && can_unroll(*callee.code, recursions);
    if ((recursions == 0 || unrolls) && copies < kMostNestedCopies)
      return enter(callee, std::move(arguments), key, use, 1);
    if (Lowered result = outer ? recurse(callee, arguments, *outer, key, use) : std::nullopt) return *result;
  }
  ++calls_out_;
  Instruction call{.operands = {values_.box(callee)}, .routine = routines::apply};
  for (const Symbol& argument : arguments) call.operands.push_back(values_.box(argument));
  return Symbol::boxed(values_.evaluate(std::move(call)), key);
}

// As plain numbers and boxes, which can leave the place where they were made.
Symbol Lowering::passable(const Symbol& argument) {
  if (argument.is_invariant() && !argument.is(Kind::boxed)) return argument;
  Symbol result = values_.unbox_unless_range(argument);
  if (result.is(Kind::closure)) {
    for (Symbol& capture : result.parts) capture = capture.is_invariant() ? capture : passable(capture);
  }
  return result;
}

// An invariant that a function only hands on to itself needs no parameter.
Symbol Lowering::generalize(const Symbol& actual, const Symbol* outer, uint64_t key, Function& function) {
  if (outer && actual.is_invariant() && actual.is_same_as(*outer)) return actual;
  Symbol formal = actual;
  if (formal.ref) {
    formal.ref = function.parameters.emplace_back(builder_.new_parameter(formal.is(Kind::boxed)));
    formal.key = key;
  }
  const bool is_alike = outer && outer->kind == actual.kind && outer->parts.size() == actual.parts.size();
  for (size_t i = 0; i < formal.parts.size(); ++i) {
    formal.parts[i] = generalize(actual.parts[i], is_alike ? &outer->parts[i] : nullptr, mix_keys(key, i), function);
  }
  return formal;
}

void Lowering::define(size_t index) {
  const uint64_t key = mix_keys(kFunctionKey, index);
  Symbol closure = recursives_[index].callee;
  const Symbol type = recursives_[index].result;
  const auto first_argument = closure.parts.begin() + closure.code->capture_count;
  std::vector<Symbol> arguments(first_argument, closure.parts.end());
  closure.parts.erase(first_argument, closure.parts.end());

  Builder::Suspended callers = builder_.suspend(0);
  const Scoped no_caller(frame_, static_cast<Activation*>(nullptr));
  const Scoped function(function_, &builder_.program().functions[index + 1]);
  const Scoped inside(values_.is_in_function, true);
  const Scoped depth(values_.depth, 0);
  builder_.open();
  Symbol result = enter(closure, std::move(arguments), key, {.is_result = true}, 0);
  if (type.is(Kind::boxed)) {
    if (!returned_) returned_ = builder_.new_state();
    builder_.append({.result = returned_, .operands = {values_.box(result)}, .routine = routines::keep});
  } else {
    result = result.is(Kind::never) ? fresh(type, [&](const Symbol&) { return builder_.constant(0.0); })
                                    : values_.unbox_unless_range(result);
    if (!must_repeat_ && !result.has_type_of(type)) {
      guesses_.correct(index + 1, result);
      must_repeat_ = true;
    }
    Symbol::for_each_leaf(result, [&](const Symbol& leaf) { function_->results.push_back(leaf.ref); });
  }
  function_->body = builder_.close();
  builder_.resume(std::move(callers));
}

Lowered Lowering::recurse(Symbol callee, std::vector<Symbol> arguments, const Activation& outer, uint64_t key,
                          Use use) {
  Symbol before = callee;
  before.parts.insert(before.parts.end(), outer.slots.begin(), outer.slots.begin() + std::ssize(arguments));
  callee.parts.insert(callee.parts.end(), arguments.begin(), arguments.end());
  for (size_t i = 0; i < callee.parts.size(); ++i) {
    Symbol& part = callee.parts[i];
    if (part.is(Kind::never)) return Symbol{};
    if (!part.is_invariant() || !part.is_same_as(before.parts[i])) part = passable(part);
  }

  std::vector<const Symbol*> passed;
  const auto takes_it = [&](const Recursive& known) {
    passed.clear();
    return known.array_mode == values_.array_mode && accepts(known.callee, callee, passed);
  };
  const size_t index = std::ranges::find_if(recursives_, takes_it) - recursives_.begin();
  if (index == recursives_.size()) {
    Function function;
    const Symbol formal = generalize(callee, &before, mix_keys(mix_keys(kFunctionKey, index), 0), function);
    if (index == kMostFunctions || function.parameters.size() > kMaxArguments) return std::nullopt;
    builder_.program().functions.push_back(std::move(function));
    recursives_.push_back({formal, values_.array_mode, guesses_.type(index + 1, Symbol::number({Ref::Space::local}))});
    takes_it(recursives_.back());
    define(index);
  }

  Instruction call{.op = Op::call, .number = index + 1, .depth = values_.depth};
  for (const Symbol* leaf : passed)
    call.operands.push_back(leaf->is(Kind::boxed) ? leaf->ref : builder_.finite(leaf->ref));
  // A box that this call has made would be overwritten by the next round, so then the call must be a real one.
  const auto survives = [&](Ref actual, Ref formal) {
    return actual == formal || !actual.is_local() || !builder_.program().is_box(actual);
  };
  if (use.is_result && function_ == &builder_.program().functions[index + 1] &&
      std::ranges::equal(call.operands, function_->parameters, survives)) {
    call.op = Op::tail_call;
    builder_.append(std::move(call));
    return Symbol{};
  }
  if (recursives_[index].result.is(Kind::boxed)) {
    if (!returned_) returned_ = builder_.new_state();
    builder_.append(std::move(call));
    return Symbol::boxed(builder_.add({.operands = {returned_}, .routine = routines::keep}, true), key);
  }
  Symbol result = fresh(recursives_[index].result,
                        [&](const Symbol&) { return call.results.emplace_back(builder_.new_local(false)); });
  builder_.append(std::move(call));
  return result;
}

}  // namespace sheaf::typed

#include "engine/run/select/deferred.h"

#include <algorithm>

#include "engine/builtin/index_demand.h"
#include "engine/builtin/primitive.h"
#include "engine/run/broadcast.h"
#include "engine/run/call.h"
#include "engine/run/evaluator.h"
#include "engine/run/select/moving_range.h"
#include "engine/run/select/row_index.h"
#include "engine/value/sparkline.h"

namespace sheaf {

// Counts how often work on a range that differs from row to row was put off in vain. Making all its elements after all
// is several times slower than one pass, so a fill in which that happens seldom tries again.
struct Trials {
  static constexpr int64_t kFreeWastes = 8;
  static constexpr int64_t kChancesPerWaste = 64;

  bool allows_another() { return wasted.load(std::memory_order_relaxed) <= kFreeWastes + chances++ / kChancesPerWaste; }

  int64_t chances = 0;
  std::atomic<int64_t> wasted{0};
};

namespace {

constexpr int kFewestRowsToDefer = 48;
constexpr int kMostCalls = 48;  // so that a loop which adds to an array does not build one long recipe
constexpr int kUsesOfTemporaryArray = 3;

// 0 unless it is one long column.
int column_length(const Value& value) {
  const Size size = value.is_range() ? value.range().size() : value.is_array() ? value.array().size() : Size{};
  return size.columns == 1 && size.rows >= kFewestRowsToDefer ? size.rows : 0;
}

// Whether a column is asked about again and again, or else is a range that grows or moves and is worth a trial.
struct Reason {
  explicit operator bool() const { return is_asked_again || trials; }

  bool is_asked_again = false;
  std::shared_ptr<Trials> trials;
};

Reason reason_to_defer(const Value& column, Context& context) {
  if (column_length(column) == 0) return {};
  const bool will_be = Evaluator::of(context).starts_fill;
  if (column.is_array()) {
    const int uses = column.array().is_remembered() ? 1 : kUsesOfTemporaryArray;
    return {column.array().count_use_as_key() >= uses || will_be};
  }
  const Table table(column, context.cells());
  const auto demand = context.cached<IndexDemand<>>(table, kOutlastsEdits);
  if (will_be) demand->make_due();
  if (demand->is_due()) return {true};

  const bool grows = context.cached<IndexDemand<>>(table.row(0), kOutlastsEdits)->is_due();
  if (!grows && !is_moving(context, table)) return {};
  // The formula's column stands for its fill.
  auto trials = context.cached<Trials>(with_rows_above(table, column.range().top, 0).row(0),
                                       kOutlastsEdits | uint64_t(context.here().column));
  return {false, trials->allows_another() ? std::move(trials) : nullptr};
}

Reason reason_to_defer(const Value& a, const Value& b, Context& context) {
  if (is_deferred(a) || is_deferred(b)) return {true};
  return has_many(a) == has_many(b) ? Reason() : reason_to_defer(has_many(a) ? a : b, context);
}

// These have no effects, give one value, and pass on an error among the operands that they read.
bool may_be_deferred(const Builtin& builtin) {
  return builtin.kernel || builtin.primitive == Primitive::negation || builtin.primitive == Primitive::to_number ||
         builtin.primitive == Primitive::exact;
}

}  // namespace

DeferredCall::DeferredCall(const Builtin& builtin, std::span<Value> operands, int call_count, const Context& context,
                           std::shared_ptr<Trials> trials)
    : builtin(builtin),
      op(operator_of(builtin)),
      call_count(call_count),
      operand_count_(operands.size()),
      trials_(std::move(trials)),
      cells_(context.cells()),
      conventions_(context.conventions()) {
  for (size_t i = 0; i < operands.size(); ++i) (operands_[i] = std::move(operands[i])).own();
}

// The evaluator that made the array may be busy on another thread. One pass over a column needs no way to stop it.
Value DeferredCall::expand() const {
  static constexpr std::atomic<bool> kNeverStops{false};
  if (trials_) trials_->wasted.fetch_add(1, std::memory_order_relaxed);
  Evaluator evaluator(cells_, conventions_);
  evaluator.start({.stop = &kNeverStops});
  evaluator.set_array_mode(true);
  Frame frame{evaluator, nullptr, nullptr};
  std::array<Value, kMostOperands> operands;
  for (size_t i = 0; i < operand_count_; ++i) operands[i] = operands_[i].borrow();
  return call_now(builtin, {operands.data(), operand_count_}, frame);
}

bool will_defer(const Value& a, const Value& b, Context& context) { return bool(reason_to_defer(a, b, context)); }

bool will_defer(const Value& column, Context& context) {
  return column.is_range() && reason_to_defer(column, context).trials;
}

Value defer(const Builtin& builtin, std::span<Value> arguments, Frame& frame, const Node* const* nodes) {
  Evaluator& evaluator = frame.evaluator;
  const std::optional<Operator> op = operator_of(builtin);
  const bool catches = builtin.primitive == Primitive::catch_any;
  if (builtin.primitive == Primitive::branch || (catches && is_deferred(arguments[0]))) {
    if (column_length(arguments[0]) == 0) return {};
    for (size_t i = 1; i < arguments.size(); ++i) {
      if (is_unevaluated(arguments[i])) arguments[i] = nodes[i]->eval(frame);
    }
  } else if (!op && !may_be_deferred(builtin)) {
    return {};
  }
  const bool asks_about_column = builtin.primitive == Primitive::exact
                                     ? arguments[0].is_text() || arguments[1].is_text()
                                     : op && arguments.size() == 2;
  Reason reason = asks_about_column ? reason_to_defer(arguments[0], arguments[1], evaluator) : Reason();
  if (!reason && std::none_of(arguments.begin(), arguments.end(), is_deferred)) return {};

  int rows = 0;
  int call_count = 1;
  for (Value& argument : arguments) {
    if (!has_many(argument)) {
      if (argument.is_range() || argument.is_array()) argument = evaluator.to_scalar(argument);
      if (argument.is_error() || argument.is_lambda() || is_sparkline(argument)) return {};
      continue;
    }
    const int length = column_length(argument);
    if (length == 0 || (rows != 0 && length != rows)) return {};
    if (argument.is_range() && !evaluator.cells().is_finished(argument.range())) return {};
    if (const DeferredCall* call = deferred_call(argument)) call_count += call->call_count;
    rows = length;
  }
  if (catches) call_count *= 2;  // its operand may be outlined twice
  if (call_count > kMostCalls) return {};
  return deferred_array(
      {rows, 1}, std::make_unique<DeferredCall>(builtin, arguments, call_count, evaluator, std::move(reason.trials)));
}

Value call_on_elements(const DeferredCall& call, std::span<Value> elements, Context& context) {
  if (call.op) {
    if (Value result = quick_result(*call.op, elements.front(), elements.back()); !result.is_blank()) return result;
  }
  if (call.builtin.primitive == Primitive::branch && (elements[0].is_boolean() || elements[0].is_number())) {
    const size_t chosen = elements[0].boolean() ? 1 : 2;
    return chosen < elements.size() ? elements[chosen] : Value(false);
  }
  if (call.builtin.primitive == Primitive::catch_any && !elements[0].is_error()) return elements[0];
  Frame frame{Evaluator::of(context), nullptr, nullptr};
  return call_now(call.builtin, elements, frame);
}

void read_elements(const Value& operand, std::span<const int> rows, std::span<const DeferredCall* const> holding,
                   Context& context, Elements& elements) {
  const DeferredCall* call = deferred_call(operand);
  if (!call && (operand.is_range() || operand.is_array())) {
    const Table column(operand, context.cells());
    gather(column, rows, [&](int /*row*/, const Value& cell) { elements.values.push_back(cell.borrow()); });
    return;
  }
  if (!call || std::find(holding.begin(), holding.end(), call) != holding.end()) {
    elements.values.push_back(call ? Value(call->op != Operator::not_equal) : operand.borrow());
    elements.is_constant = true;
    return;
  }
  const std::span<const Value> operands = call->operands();
  Elements inner[DeferredCall::kMostOperands];
  elements.is_constant = true;
  for (size_t i = 0; i < operands.size(); ++i) {
    read_elements(operands[i], rows, holding, context, inner[i]);
    elements.is_constant &= inner[i].is_constant;
    if (i == 0 && elements.is_constant && call->builtin.primitive == Primitive::branch &&
        (inner[0][0].is_boolean() || inner[0][0].is_number()) && inner[0][0].boolean()) {
      elements.is_constant = false;
      return read_elements(operands[1], rows, holding, context, elements);
    }
  }
  const Elements& last = inner[operands.size() - 1];
  const size_t count = elements.is_constant ? 1 : rows.size();
  elements.values.resize(count);
  if (call->op && is_numeric_operator(*call->op)) {
    with_numeric_operator(*call->op, [&]<Operator kOp>() {
      for (size_t row = 0; row < count; ++row)
        new (&elements.values[row]) Value(quick_result<kOp>(inner[0][row], last[row]));
    });
  }
  for (size_t row = 0; row < count; ++row) {
    Value& element = elements.values[row];
    if (!element.is_blank()) continue;
    Value given[DeferredCall::kMostOperands];
    for (size_t i = 0; i < operands.size(); ++i) given[i] = inner[i][row].borrow();
    element = call_on_elements(*call, {given, operands.size()}, context);
  }
}

}  // namespace sheaf

#include "engine/run/call.h"

#include <fmt/format.h>

#include <boost/container/small_vector.hpp>

#include "engine/builtin/primitive.h"
#include "engine/run/broadcast.h"
#include "engine/run/evaluator.h"
#include "engine/run/select/question.h"
#include "engine/run/select/sparse.h"
#include "engine/value/coerce.h"
#include "engine/value/simd.h"
#include "engine/value/sparkline.h"

namespace sheaf {
namespace {

std::string_view parameter_name(const Builtin& builtin, size_t index) {
  std::string_view rest = builtin.usage.substr(builtin.usage.find('(') + 1);
  for (; index > 0; --index) rest.remove_prefix(rest.find(',') + 1);
  rest.remove_prefix(rest.find_first_not_of(" ["));
  return rest.substr(0, rest.find_first_of(",.])"));
}

// Each result's row in full, with blanks after the shorter ones.
Value stack_rows(const std::vector<Value>& rows) {
  int width = 1;
  for (const Value& row : rows) width = std::max(width, row.is_array() ? row.array().columns() : 1);
  return make_array(int64_t(rows.size()), width, [&](int row, int column) {
    const Value& result = rows[row];
    if (!result.is_array()) return column == 0 ? result.borrow() : Value();
    return column < result.array().columns() && result.array().rows() > 0 ? result.array().borrow(column) : Value();
  });
}

class Call final : Arguments {
 public:
  Call(const Builtin& builtin, std::span<Value> arguments, Frame& frame, const Node* const* nodes)
      : Arguments(frame.evaluator, arguments.data(), arguments.size(), builtin.state),
        builtin_(builtin),
        arguments_(arguments.data()),
        frame_(frame),
        nodes_(nodes) {}

  Value run() {
    for (size_t i = 0; i < count; ++i) {
      const Parameter& parameter = parameter_for(i);
      const Type type = arguments_[i].type();
      if (type == Type::range && parameter.passing == Passing::table && !parameter.coerce) {
        calculate_cells(arguments_[i]);
        if (arguments_[i].is_error() && !parameter.takes_errors) failed_ = std::min(failed_, i);
      } else if (type != parameter.ready || type == Type::error) {
        prepare(i, parameter);
      }
    }
    if (!broadcasts_) {
      Value result = failed_ == kNone ? invoke() : arguments_[failed_];
      if (!broadcasts_) return result;
    }
    Value result = broadcast();
    return result.is_error() ? attributed(result, builtin_.name()) : result;
  }

  Value invoke() {
    evaluator().poll();
    Value result = builtin_.thunk(*this);
    if (result.is_number()) {
      if (!std::isfinite(result.number())) {
        result = not_finite(result.number());
      } else if (builtin_.has(Trait::keeps_format) && count > 0) {
        result = Value(result.number(), arguments_[0].format());
      }
    } else if (result.is_error()) {
      result = attributed(std::move(result), builtin_.name());
    } else {
      result.own();
    }
    return result;
  }

  const Value& force(size_t index) override {
    if (is_unevaluated(arguments_[index])) arguments_[index] = nodes_[index]->eval(frame_);
    return arguments_[index];
  }

  const Value& force_scalar(size_t index) override {
    const Value& value = force(index);
    if (!value.is_array() && !value.is_range()) return value;
    if (!context.in_array_mode() || !has_many(value)) return arguments_[index] = evaluator().to_scalar(value);
    broadcasts_ = true;
    return placeholder_ = failure(ErrorKind::value, "an array stands where one value is needed");
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  Evaluator& evaluator() const { return frame_.evaluator; }
  const Parameter& parameter_for(size_t index) const { return builtin_.parameters[builtin_.parameter_index(index)]; }

  void prepare(size_t index, const Parameter& parameter) {
    Value& argument = arguments_[index];
    switch (parameter.passing) {
      case Passing::scalar:
        if (context.in_array_mode() && has_many(argument)) {
          broadcasts_ = true;
          return;
        }
        [[fallthrough]];
      case Passing::single:
        if (argument.is_range() || argument.is_array()) argument = evaluator().to_scalar(argument);
        break;
      case Passing::table:
        calculate_cells(argument);
        break;
      case Passing::numbers:
      case Passing::numbers_a:
        gather(index, parameter);
        if (argument.is_error()) failed_ = std::min(failed_, index);
        return;
      case Passing::raw:
      case Passing::place:
        break;
      case Passing::lazy:
        return;
    }
    if (!coerce(index, parameter)) failed_ = std::min(failed_, index);
  }

  // False if the argument is now an error that ends the call.
  bool coerce(size_t index, const Parameter& parameter) {
    Value& argument = arguments_[index];
    if (argument.is_error()) return parameter.takes_errors;
    if (argument.type() == parameter.ready || (argument.is_blank() && parameter.keeps_blank)) return true;
    if (parameter.coerce) {
      argument = parameter.coerce(argument, context);
    } else if (argument.is_lambda() && !parameter.takes_errors) {
      argument = value_error("a lambda stands where a value is needed");
    }
    if (!argument.is_error()) return true;
    blame(index);
    return false;
  }

  [[gnu::cold]] void blame(size_t index) {
    evaluator().poll();  // millions of elements may be refused, and none of them reach invoke()
    if (arguments_[index].error().attributed) return;
    const std::string_view parameter = parameter_name(builtin_, builtin_.parameter_index(index));
    arguments_[index] = attributed(arguments_[index], fmt::format("{}, {}", builtin_.name(), parameter));
  }

  void calculate_cells(Value& argument) {
    if (!argument.is_range()) return;
    if (Value cycle = context.cells().prepare(argument.range(), context); cycle.is_error()) argument = std::move(cycle);
  }

  // Replaces an argument, and all after it if its parameter repeats, with one array of their numbers.
  [[gnu::noinline]] void gather(size_t first, const Parameter& parameter) {
    const bool counts_all = parameter.passing == Passing::numbers_a;
    const Parameter::Coercion coerce_direct = parameter.coerce ? parameter.coerce : coerce_to_number;
    const size_t end = first + builtin_.group >= builtin_.parameters.size() ? count : first + 1;
    if (end == count) count = first + 1;
    Value& gathered = arguments_[first];
    if (end == first + 1 && gathered.is_array() && gathered.array().is_numeric() && gathered.array().count() > 0)
      return;

    boost::container::small_vector<double, 64> numbers;
    Format format;
    Value error;
    const auto take = [&](const Value& value) {
      if (numbers.empty()) format = value.format();
      if (value.is_error()) error = value;
      if (value.is_number() || (counts_all && value.is_boolean())) numbers.push_back(value.number());
      if (counts_all && value.is_text() && !is_sparkline(value)) numbers.push_back(0);
      return !value.is_error();
    };
    for (size_t i = first; i < end && !error.is_error(); ++i) {
      calculate_cells(arguments_[i]);
      const Table table(arguments_[i], context.cells());
      if (table.size() == Size{}) {
        error = ref_error("the array is empty");
      } else if (!table.is_single_value()) {
        const Table filled = table.part(0, 0, table.filled_size());
        for (int64_t index = 0; index < filled.count() && !error.is_error();) {
          const CellBlock cells = filled.block(index);
          if (cells.numbers && all_finite({cells.numbers, size_t(cells.count)})) {
            if (numbers.empty()) format = cells.format;
            numbers.insert(numbers.end(), cells.numbers, cells.numbers + cells.count);
          } else {
            for (int k = 0; (cells.numbers || cells.values) && k < cells.count && take(cells.borrow(k));) ++k;
          }
          index += cells.count;
        }
      } else if (!arguments_[i].is_blank() && !is_sparkline(arguments_[i])) {
        take(coerce_direct(arguments_[i], context));
      }
      if (!error.is_error()) error = check_array_size(int64_t(numbers.size()), 1);
    }
    gathered = error.is_error() ? error : array_of({int(numbers.size()), 1}, {numbers.data(), numbers.size()}, format);
    if (gathered.is_error()) blame(first);
  }

  [[gnu::cold, gnu::noinline]] Value not_finite(double result) const {
    std::string given;
    for (size_t i = 0; i < count && arguments_[i].is_number(); ++i)
      given += (i ? ", " : " for ") + describe(arguments_[i]);
    const char* cause = std::isnan(result) ? "there is no result" : "the result is out of range";
    return attributed(num_error(cause + given), builtin_.name());
  }

  // Takes the arguments that vary out of their places, and evaluates the lazy ones.
  std::vector<VaryingArgument> take_operands() {
    std::vector<VaryingArgument> operands;
    for (size_t i = 0; i < count; ++i) {
      const Parameter& parameter = parameter_for(i);
      if (parameter.passing != Passing::scalar && parameter.passing != Passing::lazy) continue;
      Value& argument = arguments_[i];
      force(i);
      if (has_many(argument)) {
        calculate_cells(argument);
        const Table table(argument, context.cells());
        operands.push_back({i, std::move(argument), table});
      } else if (parameter.passing == Passing::lazy) {
        argument = evaluator().to_scalar(argument);
      }
    }
    return operands;
  }

  [[gnu::noinline]] Value broadcast() {
    const std::vector<VaryingArgument> operands = take_operands();
    Size size;
    for (const VaryingArgument& operand : operands) {
      size = {std::max(size.rows, operand.table.rows()), std::max(size.columns, operand.table.columns())};
    }
    if (Value refusal = check_array_size(size.rows, size.columns); refusal.is_error()) return refusal;

    Value missing;
    for (const VaryingArgument& operand : operands) {
      if (operand.table.size() != size) missing = attributed(na_error("the arrays differ in size"), builtin_.name());
    }
    const auto call = [&] {
      size_t failed = failed_;
      for (const VaryingArgument& operand : operands) {
        if (!coerce(operand.index, parameter_for(operand.index))) failed = std::min(failed, operand.index);
      }
      return failed == kNone ? invoke() : arguments_[failed];
    };
    const auto element = [&](int row, int column) {
      for (const VaryingArgument& operand : operands) {
        arguments_[operand.index] = stretched(operand.table, row, column, missing);
      }
      return call();
    };
    if (builtin_.has(Trait::stacks_rows) && size.columns == 1) {
      std::vector<Value> rows;
      int64_t elements = 0;
      for (int row = 0; row < size.rows && elements <= kMaxArraySize; ++row) {
        const Value& result = rows.emplace_back(element(row, 0));
        elements += result.is_array() ? result.array().columns() : 1;
      }
      return stack_rows(rows);
    }
    const auto single = [&](Value result) {
      if (result.is_array() || result.is_range()) result = evaluator().to_scalar(result);
      return result;
    };
    constexpr int kFewestElementsInBlocks = 16;
    if (size.count() >= kFewestElementsInBlocks && missing.is_blank() && evaluator().settings().optimize) {
      return broadcast_in_blocks(context, builtin_, {arguments_, count}, operands, [&] { return single(call()); });
    }
    return make_array(size.rows, size.columns, [&](int row, int column) { return single(element(row, column)); });
  }

  const Builtin& builtin_;
  Value* arguments_;
  Frame& frame_;
  const Node* const* nodes_;
  size_t failed_ = kNone;  // the leftmost argument that is an error which ends the call
  bool broadcasts_ = false;
  Value placeholder_;
};

bool reads_only_numbers(Passing passing) { return passing == Passing::numbers || passing == Passing::numbers_a; }

// Which elements of an argument make no difference to the result, wherever the others stand.
std::optional<Skipped> skipped_by(const Builtin& builtin, size_t argument, size_t count) {
  switch (builtin.primitive) {
    case Primitive::sum:
      return count == 1 ? Skipped::zeros : Skipped::non_numbers;
    case Primitive::minimum:
    case Primitive::maximum:
    case Primitive::all:
    case Primitive::any:
      return Skipped::repeats;
    case Primitive::product:
    case Primitive::average:
    case Primitive::count:
      return Skipped::non_numbers;
    default:
      return builtin.passing_of(argument) == Passing::numbers ? std::optional(Skipped::non_numbers) : std::nullopt;
  }
}

// A call on a small array costs less than remembering what it gave.
bool is_large_and_remembered(const Value& value) {
  constexpr size_t kMostInSmallArray = 24;
  return value.is_array() && value.array().is_remembered() && value.array().count() > kMostInSmallArray;
}

// It is for STDEV(r) of a large range, however that came to it, and for MEDIAN(FILTER(...)) where FILTER gives a
// remembered array.
bool is_worth_remembering(const Builtin& builtin, std::span<const Value> arguments, const CellSource& cells) {
  constexpr int64_t kFewestCells = 256;
  if (arguments.size() == 1 && arguments[0].is_range()) {
    const Range range = arguments[0].range();
    if (!reads_only_numbers(builtin.passing_of(0)) || range.size().count() < kFewestCells || !cells.is_finished(range))
      return false;
  } else {
    if (std::none_of(arguments.begin(), arguments.end(), is_large_and_remembered)) return false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Passing passing = builtin.passing_of(i);
      const bool is_read_whole = passing == Passing::table || reads_only_numbers(passing);
      const bool is_simple = arguments[i].type() <= Type::text && !arguments[i].is_range();
      const bool is_remembered = arguments[i].is_array() && arguments[i].array().is_remembered();
      if (passing >= Passing::raw || !(is_simple || (is_read_whole && is_remembered))) return false;
    }
  }
  return !builtin.has(Trait::volatile_result | Trait::needs_network) && !builtin.state;
}

[[gnu::noinline]] Value call_on_tables(const Builtin& builtin, std::span<Value> arguments, Frame& frame,
                                       const Node* const* nodes) {
  Evaluator& evaluator = frame.evaluator;
  if (evaluator.in_array_mode()) {
    if (Value deferred = defer(builtin, arguments, frame, nodes); deferred.is_array()) return deferred;
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto skipped = is_deferred(arguments[i]) ? skipped_by(builtin, i, arguments.size()) : std::nullopt;
    if (skipped) arguments[i] = compacted(evaluator, arguments[i], *skipped);
  }
  const auto call = [&] { return call_now(builtin, arguments, frame, nodes); };
  if (!is_worth_remembering(builtin, arguments, evaluator.cells()) || evaluator.exhausted()) return call();
  Question question(evaluator, &builtin);
  question.add_bits(evaluator.in_array_mode());
  // The call may replace the arguments, which the question only borrows.
  const std::vector<Value> asked(arguments.begin(), arguments.end());
  for (const Value& argument : asked) question.add(argument);
  return question.answer(call);
}

}  // namespace

uint8_t ready_types(const Parameter& parameter) {
  const auto bit = [](Type type) { return uint8_t(1 << int(type)); };
  const uint8_t simple = bit(Type::blank) | bit(Type::number) | bit(Type::boolean) | bit(Type::text);
  const uint8_t single = !parameter.coerce ? simple : parameter.ready < Type::error ? bit(parameter.ready) : 0;
  switch (parameter.passing) {
    case Passing::scalar:
    case Passing::single:
      return single;
    case Passing::table:
      return parameter.coerce ? 0 : simple | bit(Type::array);
    case Passing::raw:
    case Passing::place:
      return parameter.coerce ? 0 : simple | bit(Type::array) | bit(Type::range);
    default:
      return 0;
  }
}

[[gnu::flatten]] Value call_ready(const Builtin& builtin, std::span<Value> arguments, Frame& frame) {
  for (const Value& argument : arguments) {
    if (argument.is_array() && (argument.array().is_deferred() || is_large_and_remembered(argument))) [[unlikely]] {
      return call_on_tables(builtin, arguments, frame, nullptr);
    }
  }
  return Call(builtin, arguments, frame, nullptr).invoke();
}

Value call_builtin(const Builtin& builtin, std::span<Value> arguments, Frame& frame, const Node* const* nodes) {
  // Outside array mode a call on ranges is never deferred, and is remembered only if it has no other argument.
  const bool ranges_count = arguments.size() == 1 || frame.evaluator.in_array_mode();
  bool has_table = false;
  for (const Value& argument : arguments) has_table |= (ranges_count || argument.is_array()) && has_many(argument);
  return has_table && frame.evaluator.settings().optimize ? call_on_tables(builtin, arguments, frame, nodes)
                                                          : call_now(builtin, arguments, frame, nodes);
}

Value call_now(const Builtin& builtin, std::span<Value> arguments, Frame& frame, const Node* const* nodes) {
  return Call(builtin, arguments, frame, nodes).run();
}

}  // namespace sheaf

#include "functions/query/evaluator.h"

#include <algorithm>
#include <compare>

#include "engine/value/dates.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/unicode.h"
#include "functions/query/matches.h"
#include "functions/text/regex.h"

namespace sheaf::query {
namespace {

constexpr double kMillisecondsPerDay = kSecondsPerDay * 1000;

// What an operation asks of its operands, if one of this type will not do.
const char* unmet_need(Op op, DataType type) {
  if (op == Op::sum || op == Op::avg || is_arithmetic(op)) return type == DataType::number ? nullptr : "numbers";
  if ((op >= Op::year && op <= Op::day_of_week) || op == Op::date_diff) return has_date(type) ? nullptr : "dates";
  if (op >= Op::hour && op <= Op::millisecond) return has_time(type) ? nullptr : "times";
  if (op == Op::to_date) return has_date(type) || type == DataType::number ? nullptr : "dates or numbers";
  if (op == Op::upper || op == Op::lower) return type == DataType::text ? nullptr : "text";
  return nullptr;
}

DataType result_type(Op op, DataType operand) {
  if (op == Op::min || op == Op::max || op == Op::upper || op == Op::lower) return operand;
  if (op == Op::now) return DataType::date_time;
  if (op == Op::to_date) return DataType::date;
  return is_condition(op) ? DataType::boolean : DataType::number;
}

constexpr const char* kTypeNames[] = {"numbers", "dates", "dates with times", "times of day", "booleans", "text"};

// The column of cell(row). What is not finite, such as a quotient by zero, is null.
template <class Cell>
DataColumn generate(DataType type, size_t rows, Cell cell) {
  DataColumn column{type, default_format(type), std::vector<double>(rows)};
  for (size_t row = 0; row < rows; ++row) {
    const double result = cell(row);
    column.cells[row] = std::isfinite(result) ? result : kNull;
  }
  return column;
}

double calendar_part(Op op, double serial) {
  if (!(std::abs(serial) < kFarthestSerial)) return kNull;
  const auto day = int64_t(std::floor(serial));
  if (op == Op::day_of_week) return weekday_of(day) + 1;
  if (op <= Op::quarter) {
    const CivilDate date = civil_date(day);
    return op == Op::year    ? date.year
           : op == Op::month ? date.month - 1
           : op == Op::day   ? date.day
                             : (date.month + 2) / 3;
  }
  const int64_t time = std::llround((serial - double(day)) * kMillisecondsPerDay);
  if (op == Op::millisecond) return double(time % 1000);
  const int64_t part = op == Op::hour ? time / 3'600'000 % 24 : time / (op == Op::minute ? 60'000 : 1000) % 60;
  return double(part);
}

DataColumn apply_function(Op op, const DataColumn& x) {
  const size_t rows = x.cells.size();
  switch (op) {
    case Op::upper:
      return map_to_text(x, [](const DataColumn& column, double cell) { return Value(to_upper(column.text(cell))); });
    case Op::lower:
      return map_to_text(x, [](const DataColumn& column, double cell) { return Value(to_lower(column.text(cell))); });
    case Op::to_date:  // a number counts milliseconds from 1970
      return generate(DataType::date, rows, [&](size_t row) {
        return std::floor(has_date(x.type) ? x.cells[row] : kUnixEpochSerial + x.cells[row] / kMillisecondsPerDay);
      });
    case Op::is_null:
      return generate(DataType::boolean, rows, [&](size_t row) { return is_null(x.cells[row]); });
    case Op::negation:
      return generate(DataType::boolean, rows, [&](size_t row) { return x.cells[row] == 0; });
    default:
      return generate(DataType::number, rows, [&](size_t row) { return calendar_part(op, x.cells[row]); });
  }
}

double calculate(Op op, double a, double b) {
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::modulo:
      return std::fmod(a, b);
    default:
      return std::floor(a) - std::floor(b);
  }
}

bool satisfies(Op op, std::partial_ordering order) {
  if (op == Op::equal || op == Op::unequal) return std::is_eq(order) == (op == Op::equal);
  if (std::is_eq(order)) return op == Op::at_most || op == Op::at_least;
  return op == Op::less || op == Op::at_most ? std::is_lt(order) : std::is_gt(order);
}

std::string like_as_regex(std::string_view pattern) {
  std::string regex = "(?s)";
  for (const char c : pattern) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(c) != std::string_view::npos) regex += '\\';
    regex += c == '%' ? ".*" : c == '_' ? "." : std::string(1, c);
  }
  return regex;
}

bool test_text(Op op, std::string_view a, std::string_view b, Context& context) {
  switch (op) {
    case Op::contains:
      return a.find(b) != std::string_view::npos;
    case Op::starts_with:
      return a.starts_with(b);
    case Op::ends_with:
      return a.ends_with(b);
    case Op::matches: {
      const Value matches = matches_java_regex(context, a, b);
      if (matches.is_error() && matches.error().kind == ErrorKind::error) throw Abandoned{matches};
      return identical(matches, true);
    }
    case Op::like:
      return identical(matches_whole_regex(context, a, like_as_regex(b)), true);
    case Op::equal:
      return a == b;
    default:
      return satisfies(op, a <=> b);
  }
}

DataColumn as_text(DataColumn column) {
  if (column.texts) return column;
  return map_to_text(column,
                     [](const DataColumn& source, double cell) { return Value(cell_text(source, cell, true)); });
}

DataColumn test_texts(Op op, const DataColumn& a, const DataColumn& b, Context& context) {
  // Against one text, each distinct text is tested once.
  std::vector<std::optional<bool>> known(b.texts->size() == 1 && a.texts->size() < a.cells.size() ? a.texts->size()
                                                                                                  : 0);
  return generate(DataType::boolean, a.cells.size(), [&](size_t row) {
    if (row % 4096 == 0) context.poll();
    const double x = a.cells[row];
    const double y = b.cells[row];
    if (known.empty() || is_null(x) || is_null(y)) return test_text(op, a.text(x), b.text(y), context);
    std::optional<bool>& result = known[size_t(x)];
    if (!result) result = test_text(op, a.text(x), b.text(y), context);
    return *result;
  });
}

// Values of different types satisfy no comparison. Null equals null, and is less than any value.
DataColumn compare_cells(Op op, const DataColumn& a, const DataColumn& b) {
  const bool comparable = a.type == b.type || (has_date(a.type) && has_date(b.type));
  const bool timed = has_time(a.type) || has_time(b.type);
  const auto key = [&](double cell) {
    return is_null(cell) ? -HUGE_VAL : timed ? std::round(cell * kMillisecondsPerDay) : cell;
  };
  return generate(DataType::boolean, a.cells.size(),
                  [&](size_t row) { return comparable && satisfies(op, key(a.cells[row]) <=> key(b.cells[row])); });
}

DataColumn constant(DataType type, double number, size_t rows) {
  return {type, default_format(type), std::vector<double>(rows, number)};
}

}  // namespace

std::optional<Fault> Evaluator::check() const {
  std::vector<DataType> types;
  for (const Expression& expression : query_.expressions) {
    const Op op = expression.op;
    DataType type = expression.type;
    for (const int operand : expression.operands) {
      type = types[operand];
      if (const char* need = unmet_need(op, type)) {
        const std::string name(is_arithmetic(op) ? "arithmetic" : name_of(op));
        return Fault{expression.offset, name + " needs " + need + ", not " + kTypeNames[size_t(type)]};
      }
    }
    if (op == Op::column) {
      if (expression.column < 0 || expression.column >= source_.columns()) {
        return Fault{expression.offset, "there is no column " + expression.text + "; " + source_.describe_names()};
      }
      type = source_.column(expression.column).type;
    } else if (op == Op::matches) {
      const Expression& pattern = query_.expressions[expression.operands[1]];
      const Value trial = matches_java_regex(context_, "", pattern.op == Op::literal ? pattern.text : "");
      if (trial.is_error()) return Fault{pattern.offset, trial.error().message()};
    }
    types.push_back(op <= Op::literal ? type : result_type(op, type));
  }
  return std::nullopt;
}

DataColumn Evaluator::evaluate(int index, const Frame& frame) const {
  context_.poll();
  const Expression& expression = query_.expressions[index];
  const Op op = expression.op;
  const size_t rows = frame.rows.size();
  if (is_aggregate(op)) return frame.aggregates.at(index);
  if (op == Op::column) return source_.column(expression.column).gather(frame.rows);
  if (op == Op::now) return constant(DataType::date_time, context_.now(), rows);
  if (op == Op::literal) {
    if (expression.type != DataType::text) return constant(expression.type, expression.number, rows);
    return {DataType::text, kAutomatic, std::vector<double>(rows, expression.text.empty() ? kNull : 0),
            std::make_shared<std::vector<Value>>(expression.text.empty() ? 0 : 1, expression.text)};
  }
  if (expression.operands.size() == 1) return apply_function(op, evaluate(expression.operands[0], frame));
  return combine(expression, frame);
}

DataColumn Evaluator::combine(const Expression& expression, const Frame& frame) const {
  const Op op = expression.op;
  DataColumn a = evaluate(expression.operands[0], frame);
  if (op == Op::all || op == Op::any) {
    for (const int operand : std::span(expression.operands).subspan(1)) {
      const DataColumn next = evaluate(operand, frame);
      std::transform(a.cells.begin(), a.cells.end(), next.cells.begin(), a.cells.begin(),
                     [op](double x, double y) { return op == Op::all ? x * y : std::max(x, y); });
    }
    return a;
  }
  DataColumn b = evaluate(expression.operands[1], frame);
  if (!is_condition(op)) {
    return generate(DataType::number, a.cells.size(),
                    [&](size_t row) { return calculate(op, a.cells[row], b.cells[row]); });
  }
  if (op < Op::contains && !(a.texts && b.texts)) return compare_cells(op, a, b);
  return test_texts(op, as_text(std::move(a)), as_text(std::move(b)), context_);
}

// Nulls are passed over. A group without a row, which a pivot can have, is null even for count.
DataColumn Evaluator::aggregate(int index, const Frame& frame, const Rows& groups, size_t count) const {
  const Op op = query_.expressions[index].op;
  const DataColumn input = evaluate(query_.expressions[index].operands[0], frame);
  std::vector<double> results(count, kNull);
  std::vector<double> counts(count, kNull);
  for (size_t row = 0; row < groups.size(); ++row) {
    const double cell = input.cells[row];
    double& result = results[groups[row]];
    double& seen = counts[groups[row]];
    if (is_null(seen)) seen = 0;
    if (is_null(cell)) continue;
    if (seen++ == 0 || (op == Op::min && input.less(cell, result)) || (op == Op::max && input.less(result, cell))) {
      result = cell;
    } else if (op == Op::sum || op == Op::avg) {
      result += cell;
    }
  }
  if (op == Op::count) return {DataType::number, kAutomatic, std::move(counts)};
  for (size_t group = 0; op == Op::avg && group < count; ++group) results[group] /= counts[group];
  return input.with_cells(std::move(results));
}

std::string Evaluator::label(int index) const {
  const Expression& expression = query_.expressions[index];
  if (expression.op == Op::column) return source_.label(expression.column);
  if (expression.op == Op::literal) {
    return (expression.type == DataType::text ? '"' + expression.text + '"' : expression.text) + "()";
  }
  constexpr size_t kLongest = 1 << 20;
  std::string operands;
  for (const int operand : expression.operands) {
    if (operands.size() < kLongest) operands += label(operand);
  }
  return std::string(name_of(expression.op)) + (is_aggregate(expression.op) ? ' ' + operands : '(' + operands + ')');
}

std::string cell_text(const DataColumn& column, double cell, bool padded) {
  if (is_null(cell)) return "";
  if (column.texts) return std::string(column.text(cell));
  if (column.type == DataType::boolean) return cell != 0 ? "true" : "false";
  if (column.type == DataType::number) return plain_number(cell);
  static const Pattern kPatterns[][2] = {{Pattern("yyyy-m-d"), Pattern("yyyy-mm-dd")},
                                         {Pattern("yyyy-m-d hh:mm:ss"), Pattern("yyyy-mm-dd hh:mm:ss")},
                                         {Pattern("hh:mm:ss"), Pattern("hh:mm:ss")}};
  return kPatterns[int(column.type) - int(DataType::date)][int(padded)].show(cell, Locale());
}

}  // namespace sheaf::query

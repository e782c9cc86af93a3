#include "engine/run/select/outline.h"

#include <algorithm>

#include "engine/builtin/operators.h"
#include "engine/builtin/primitive.h"
#include "engine/run/call.h"
#include "engine/run/select/moving_range.h"
#include "engine/value/coerce.h"

namespace sheaf {
namespace {

using Kind = Outline::Kind;

constexpr double kLargestBound = 1e300;  // rounding cannot take a result within it out of range

Operator mirrored(Operator op) {
  if (op == Operator::less || op == Operator::less_equal) return Operator(int(op) + 2);
  return op == Operator::greater || op == Operator::greater_equal ? Operator(int(op) - 2) : Operator::equal;
}

bool is_column_test(const DeferredCall& call) {
  const bool is_exact = call.builtin.primitive == Primitive::exact;
  if (!is_exact && !(call.op && is_comparison(*call.op))) return false;
  const Value& a = call.operands()[0];
  const Value& b = call.operands()[1];
  if (has_many(a) == has_many(b) || is_deferred(a) || is_deferred(b)) return false;
  const Value& key = has_many(a) ? b : a;
  return !is_exact || (key.is_text() && !key.text().empty());
}

Outline either(const Outline& a, const Outline& b) {
  if (a.kind == Kind::none) return b;
  if (b.kind == Kind::none || (a.kind == Kind::constant && b.kind == a.kind && identical(a.constant, b.constant)))
    return a;
  const Kind kind = a.is_number() && b.is_number()     ? Kind::number
                    : a.is_numeric() && b.is_numeric() ? Kind::numeric
                                                       : std::max({a.kind, b.kind, Kind::value});
  return {kind, std::max(a.bound, b.bound)};
}

// On the magnitude of a result, or infinity.
double bound_of(Operator op, const Outline& a, const Outline& b) {
  switch (op) {
    case Operator::add:
    case Operator::subtract:
      return a.bound + b.bound;
    case Operator::multiply:
      return a.bound == 0 || b.bound == 0 ? 0 : std::max(a.bound * b.bound, 1 / kLargestBound);
    case Operator::divide:
      if (b.kind != Kind::constant || b.bound == 0) return INFINITY;
      return a.bound == 0 ? 0 : std::max(a.bound / b.bound, 1 / kLargestBound);
    case Operator::negate:
    case Operator::percent:
      return a.bound;
    default:
      return INFINITY;
  }
}

}  // namespace

Outline Outline::of(Value constant) {
  const double bound = constant.is_number() || constant.is_boolean() ? std::abs(constant.number()) : 0;
  return {Kind::constant, bound, std::move(constant)};
}

bool Outline::is_numeric() const {
  return kind == Kind::constant ? !constant.is_text() || constant.text().empty() : kind <= Kind::numeric;
}

// Describes the cells from one row down, as far as any table that starts there has reached.
struct Outliner::Profile {
  void extend(const Table& column) {
    for (const Table filled = column.part(0, 0, column.filled_size()); rows_read < filled.count();) {
      const CellBlock block = filled.block(rows_read);
      for (int i = 0; block.numbers && i < block.count; ++i) add(block.numbers[i]);
      for (int i = 0; block.numbers && i < block.count && non_texts.size() <= kMostListed; ++i) {
        if (!std::isnan(block.numbers[i])) non_texts.push_back(rows_read + i);
      }
      for (int i = 0; block.values && i < block.count; ++i, ++rows_read) {
        const Value& cell = block.values[i];
        if (cell.is_number()) add(cell.number());
        if (cell.is_error()) errors.push_back(rows_read);
        if ((cell.is_number() || cell.is_boolean()) && non_texts.size() <= kMostListed) non_texts.push_back(rows_read);
        if (cell.is_text() && texts.size() <= kMostListed && !cell.text().empty()) texts.push_back(rows_read);
      }
      if (!block.values) rows_read += block.count;
    }
    rows_read = column.rows();
  }
  void add(double number) { bound = std::abs(number) > bound ? std::abs(number) : bound; }

  static constexpr size_t kMostListed = 1024;

  int rows_read = 0;
  double bound = 1;  // TRUE counts as 1
  std::vector<int> errors;
  // These two stop after kMostListed, as the column is then not one of numbers, or not one of texts.
  std::vector<int> texts;      // but for empty ones
  std::vector<int> non_texts;  // numbers and booleans
};

std::span<const int> Outliner::Column::own(const std::vector<int>& rows) const {
  return {std::ranges::lower_bound(rows, first), std::ranges::lower_bound(rows, first + length)};
}

bool Outliner::Column::is_covered_by(const std::vector<int>& rows) const {
  return rows.size() <= Profile::kMostListed || rows.back() >= first + length;
}

void Outliner::find_comparisons(const Value& operand) {
  const DeferredCall* call = deferred_call(operand);
  if (!call) return;
  const std::span<const Value> operands = call->operands();
  if (!is_column_test(*call)) {
    for (const Value& inner : operands) find_comparisons(inner);
    return;
  }
  const auto is_same = [&](const ColumnTest& other) { return other.call == call; };
  if (comparisons_.size() == kMostComparisons || std::any_of(comparisons_.begin(), comparisons_.end(), is_same)) return;
  const bool cells_first = has_many(operands[0]);
  const Operator op = call->op.value_or(Operator::equal);
  comparisons_.push_back({call, Table(operands[cells_first ? 0 : 1], context_.cells()), &operands[cells_first ? 1 : 0],
                          cells_first ? mirrored(mirrored(op)) : mirrored(op)});
}

Outline Outliner::outline(const Value& operand, unsigned failing, Need need) {
  if (!operand.is_range() && !operand.is_array()) return Outline::of(operand.borrow());
  const DeferredCall* call = deferred_call(operand);
  if (!call) return outline_column(operand, need);
  for (size_t i = 0; i < comparisons_.size(); ++i) {
    if (comparisons_[i].call != call) continue;
    const Value& cells = call->operands()[comparisons_[i].operand == call->operands().data() ? 1 : 0];
    outline_column(cells, Need::no_error);
    if ((failing >> i & 1) == 0) return {Kind::numeric, 1};
    // To EXACT a number or a boolean is the text that it shows, which no index knows.
    if (!call->op && outline_column(cells, Need::text).kind == Kind::unknown) return {Kind::numeric, 1};
    return Outline::of(call->op == Operator::not_equal);
  }
  if (call->builtin.primitive == Primitive::branch) return outline_branch(*call, failing, need);
  if (call->builtin.primitive == Primitive::catch_any) return outline_catch(*call, failing, need);
  return outline_call(*call, failing);
}

Outline Outliner::outline_with(bool skips_errors, const Value& operand, unsigned failing, Need need) {
  std::swap(skips_errors_, skips_errors);
  Outline result = outline(operand, failing, need);
  skips_errors_ = skips_errors;
  return result;
}

Outline Outliner::outline_column(const Value& cells, Need need) {
  if (need == Need::nothing || (skips_errors_ && need != Need::text)) return {};
  auto column =
      std::find_if(columns_.begin(), columns_.end(), [&](const Column& one) { return one.cells->is_same_as(cells); });
  if (column == columns_.end()) {
    const Table table(cells, context_.cells());
    const int first = is_moving(context_, table) ? table.range().top : 0;
    const Table whole = first > 0 ? with_rows_above(table, first, table.rows()) : table;
    column = columns_.insert(column, {&cells, context_.cached<Profile>(whole.row(0)), first, table.rows()});
    if (column->profile->rows_read < whole.rows()) column->profile->extend(whole);
  }
  if (need == Need::text && !column->is_covered_by(column->profile->non_texts)) return {};
  column->needs_texts |= need == Need::text;
  const bool is_numeric = need == Need::numeric && column->is_covered_by(column->profile->texts);
  column->needs_numbers |= is_numeric;
  return {is_numeric ? Kind::numeric : Kind::value, column->profile->bound};
}

Outline Outliner::outline_branch(const DeferredCall& call, unsigned failing, Need need) {
  const std::span<const Value> operands = call.operands();
  const auto branch = [&](size_t index) {
    return index < operands.size() ? outline(operands[index], failing, need) : Outline::of(false);
  };
  Outline condition = outline(operands[0], failing, Need::numeric);
  if (condition.kind == Kind::none) return condition;
  if (!condition.is_numeric()) return skips_errors_ ? either(branch(1), branch(2)) : Outline();
  if (condition.is_zero()) return branch(2);
  return condition.kind == Kind::constant ? branch(1) : either(branch(1), branch(2));
}

Outline Outliner::outline_catch(const DeferredCall& call, unsigned failing, Need need) {
  const std::span<const Value> operands = call.operands();
  // Where only irregular rows can hold an error, the fallback is no part of the outline.
  if (Outline tested = outline_with(false, operands[0], failing, need); tested.kind != Kind::unknown) return tested;
  return either(outline_with(true, operands[0], failing, need),
                operands.size() > 1 ? outline(operands[1], failing, need) : Outline::of({}));
}

Outline Outliner::outline_call(const DeferredCall& call, unsigned failing) {
  const bool compares = call.op && is_comparison(*call.op);
  const size_t count = call.operands().size();
  Outline operands[DeferredCall::kMostOperands];
  bool all_constant = true;
  for (size_t i = 0; i < count; ++i) {
    Outline& operand = operands[i] = outline(call.operands()[i], failing, compares ? Need::no_error : Need::numeric);
    if (operand.kind == Kind::none || (operand.kind == Kind::unknown && !skips_errors_)) return operand;
    // Neither the sign of a zero nor its format matters to a comparison.
    if (compares && operand.is_number() && operand.is_zero()) operand = Outline::of(0);
    all_constant &= operand.kind == Kind::constant;
  }
  const Outline& a = operands[0];
  const Outline& b = operands[count - 1];
  if (call.op == Operator::divide && b.is_zero()) return {skips_errors_ ? Kind::none : Kind::unknown};
  if (all_constant) {
    Value constants[DeferredCall::kMostOperands];
    for (size_t i = 0; i < count; ++i) constants[i] = operands[i].constant.borrow();
    Value result = call_on_elements(call, {constants, count}, context_);
    result.own();
    return result.is_error() ? Outline{skips_errors_ ? Kind::none : Kind::unknown} : Outline::of(std::move(result));
  }
  if (compares) return {Kind::numeric, 1};
  if (!call.op || !is_numeric_operator(*call.op)) return {};
  for (Outline& operand : std::span(operands, count)) {
    if (operand.is_numeric()) continue;
    if (!skips_errors_) return {};
    operand = {};  // a text may spell any number
  }
  const double bound = skips_errors_ && call.op == Operator::divide && a.is_zero() ? 0 : bound_of(*call.op, a, b);
  return bound <= kLargestBound || skips_errors_ ? Outline{Kind::number, bound} : Outline();
}

template <class Visit>
void Outliner::for_each_irregular(const Visit& visit) const {
  for (const Column& column : columns_) {
    visit(column.own(column.profile->errors), column.first);
    if (column.needs_numbers) visit(column.own(column.profile->texts), column.first);
    if (column.needs_texts) visit(column.own(column.profile->non_texts), column.first);
  }
}

size_t Outliner::irregular_count() const {
  size_t count = 0;
  for_each_irregular([&](std::span<const int> own, int /*first*/) { count += own.size(); });
  return count;
}

void Outliner::add_irregular_rows(std::vector<int>& rows) const {
  for_each_irregular([&](std::span<const int> own, int first) {
    for (const int row : own) rows.push_back(row - first);
  });
}

}  // namespace sheaf

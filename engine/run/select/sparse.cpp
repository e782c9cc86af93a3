#include "engine/run/select/sparse.h"

#include <algorithm>
#include <bit>

#include "engine/run/select/question.h"
#include "engine/value/coerce.h"

namespace sheaf {
namespace {

using Kind = Outline::Kind;
using Need = Outliner::Need;

bool skips_errors(Skipped skipped) { return skipped >= Skipped::falsehoods; }

// To the operators, a blank cell equals the zero of each type.
KeyRule rule_for(const Value& operand) {
  if (operand.is_blank()) return KeyRule::zeros_are_blank;
  if (operand.is_text()) return operand.text().empty() ? KeyRule::blank_is_only_empty_text : KeyRule::exact;
  if (operand.number() != 0) return KeyRule::exact;
  return operand.is_number() ? KeyRule::blank_is_zero : KeyRule::blank_is_false;
}

// The sum of a column whose rows are known to hold 1 each, in the format of its first number.
std::optional<Value> count_of_ones(SparseRows& sparse) {
  const std::optional<Value> each = sparse.constant(0);
  if (!each || !each->is_plain_number() || each->number() != 1) return std::nullopt;
  const double count = double(sparse.size());
  return array_of({1, 1}, {&count, 1}, sparse.element(0, 0).format());
}

}  // namespace

SparseRows::SparseRows(Context& context, std::span<const Value> columns, Skipped skipped, const Value& key)
    : context_(context),
      columns_(columns),
      skipped_(skipped),
      key_(key.borrow()),
      length_(Table(columns[0], context.cells()).rows()),
      outliner_(context, skips_errors(skipped)) {
  for (const Value& column : columns) outliner_.find_comparisons(column);
  const std::span<const ColumnTest> comparisons = outliner_.comparisons();
  unsigned necessary = 0;
  unsigned equalities = 0;
  for (size_t i = 0; i < comparisons.size(); ++i) {
    const bool is_equality = comparisons[i].op == Operator::equal;
    if (is_equality && comparisons[i].call->op != Operator::not_equal) equalities |= 1U << i;
    if ((is_equality || Inequality::takes(*comparisons[i].operand)) && is_skipped_without(1U << i)) {
      necessary |= 1U << i;
      has_equality_ |= is_equality;
    }
  }
  // In (A:A = x) + (A:A = y) neither is necessary, but one or the other is.
  const bool has_alternatives = !has_equality_ && std::popcount(equalities) > 1 && is_skipped_without(equalities);
  has_equality_ |= has_alternatives;
  is_sparse_ = (necessary != 0 || has_alternatives) && select(necessary, has_alternatives ? equalities : 0);
  if (is_sparse_) context.counters().add(Counter::sparse_arrays);
}

bool SparseRows::is_skipped_without(unsigned failing) {
  if (skipped_ != Skipped::zero_products) {
    return std::any_of(columns_.begin(), columns_.end(), [&](const Value& column) {
      return is_deferred(column) && is_skipped(outliner_.outline(column, failing, Need::nothing));
    });
  }
  bool has_zero = false;
  double bound = 1;
  for (const Value& column : columns_) {
    const Outline outline = outliner_.outline(column, failing, Need::numeric);
    if (!outline.is_numeric()) return false;
    has_zero |= outline.bound == 0;
    bound *= std::max(outline.bound, 1.0);
  }
  return has_zero && std::isfinite(2 * bound);
}

bool SparseRows::is_skipped(const Outline& outline) {
  const bool is_constant = outline.kind == Kind::constant;
  const bool is_non_number = is_constant && !outline.constant.is_number();
  const bool is_zero_number = outline.is_number() && outline.is_zero();
  switch (skipped_) {
    case Skipped::non_numbers:
      return is_non_number;
    case Skipped::empty_texts:
      return is_non_number && outline.is_zero() && !outline.constant.is_boolean();
    case Skipped::zeros:
    case Skipped::repeats:
      if (!is_non_number && !is_zero_number && (!is_constant || skipped_ == Skipped::zeros)) return false;
      // One element will stand for all that are skipped, so they must be alike.
      if (!rest_) (rest_ = outline)->constant.own();
      if (is_zero_number) return rest_->is_number() && rest_->is_zero();
      return rest_->kind == Kind::constant && identical(rest_->constant, outline.constant);
    case Skipped::other_values:
      if (is_constant) return !same_key(outline.constant, key_);
      return outline.kind == Kind::none || (outline.is_zero() && !Outline::of(key_.borrow()).is_zero());
    case Skipped::other_types:
      return outline.kind == Kind::none || (is_constant && outline.constant.type() != key_.type());
    default:
      return outline.kind == Kind::none || outline.is_zero();
  }
}

void SparseRows::add_conditions(unsigned comparisons, Conditions& conditions) const {
  for (unsigned bit = 1; const ColumnTest& one : outliner_.comparisons()) {
    if ((comparisons & std::exchange(bit, bit << 1)) == 0) continue;
    one.op == Operator::equal ? conditions.add(Equality{&one.cells, one.operand, rule_for(*one.operand)})
                              : conditions.add(Inequality{&one.cells, one.operand, one.op, true});
  }
}

bool SparseRows::select(unsigned all_of, unsigned any_of) {
  const size_t irregular_count = outliner_.irregular_count();
  if (irregular_count > size_t(length_) / 4) return false;
  bool is_indexed = true;
  do {
    const unsigned alternative = any_of & -any_of;
    Conditions conditions;
    add_conditions(all_of | alternative, conditions);
    Selection& selection = selection_.emplace(context_, conditions, length_, true);
    is_indexed &= bool(selection);
    if (is_indexed && alternative == 0 && irregular_count == 0) {
      for (const ColumnTest& one : outliner_.comparisons()) {
        if (!one.call->op) continue;  // EXACT must still look at the case
        const auto& inequalities = conditions.inequalities;
        const auto is_this = [&](const auto& condition) { return condition.cells == &one.cells; };
        const auto inequality = std::ranges::find_if(inequalities, is_this);
        if (inequality != inequalities.end() ? selection.settles(inequality - inequalities.begin())
                                             : std::ranges::any_of(conditions.equalities, is_this)) {
          holding_.push_back(one.call);
        }
      }
      return true;
    }
    if (is_indexed) rows_.insert(rows_.end(), selection.rows().begin(), selection.rows().end());
    any_of -= alternative;
  } while (any_of != 0);
  selection_.reset();
  if (!is_indexed) return false;
  outliner_.add_irregular_rows(rows_);
  std::sort(rows_.begin(), rows_.end());
  rows_.erase(std::unique(rows_.begin(), rows_.end()), rows_.end());
  return true;
}

std::span<const int> SparseRows::rows() { return selection_ ? selection_->sort_rows() : rows_; }

std::optional<Value> SparseRows::constant(size_t column) {
  Elements elements;
  read_elements(columns_[column], {}, {holding_.data(), holding_.size()}, context_, elements);
  return elements.is_constant ? std::optional(elements[0]) : std::nullopt;
}

Value SparseRows::element(size_t column, int row) const {
  Elements elements;
  read_elements(columns_[column], {&row, 1}, {}, context_, elements);
  return elements[0];
}

// The rows of an equality are read however many they are, since the answer can then be remembered.
bool SparseRows::is_worth_reading() const { return has_equality_ || size() <= size_t(length_) / 4; }

Value compacted(Context& context, const Value& value, Skipped skipped) {
  if (!is_deferred(value)) return value;
  SparseRows sparse(context, {&value, 1}, skipped);
  if (!sparse) return value;
  if (skipped == Skipped::zeros && sparse.size() >= kRowsPerBatch) {
    if (std::optional<Value> count = count_of_ones(sparse)) return std::move(*count);
  }
  if (!sparse.is_worth_reading()) return value;
  const auto gather = [&] {
    const std::span<const int> rows = sparse.rows();
    const auto count = int(rows.size());
    // A zero gives the sum its format if it comes first, and an empty array would be an error.
    const bool keeps_skipped =
        count < value.array().rows() && (count == 0 || skipped == Skipped::repeats || sparse.skips_numbers());
    int first_skipped = keeps_skipped ? 0 : count;
    while (first_skipped < count && rows[first_skipped] == first_skipped) ++first_skipped;
    ArrayBuilder builder({count + int{keeps_skipped}, 1});
    const auto push = [&](size_t /*place*/, const Value& element) {
      builder.push(element);
      return true;
    };
    sparse.for_each(0, rows.first(first_skipped), push);
    if (keeps_skipped) builder.push(sparse.element(0, first_skipped));
    sparse.for_each(0, rows.subspan(first_skipped), push);
    return builder.finish();
  };
  if (sparse.size() < kFewestRowsToRemember) return gather();
  static constexpr char kAsker = 0;
  Question question(context, &kAsker);
  question.add_bits(uint64_t(skipped));
  question.add(value);
  return question.answer(gather);
}

}  // namespace sheaf

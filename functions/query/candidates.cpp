#include "functions/query/candidates.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "engine/run/evaluator.h"
#include "engine/run/select/selection.h"
#include "engine/value/dates.h"

namespace sheaf::query {
namespace {

// Times compare to the millisecond, and null is less than any value.
double key_of(double cell, bool is_timed) {
  return is_null(cell) ? -DBL_MAX
         : is_timed    ? std::clamp(std::round(cell * (kSecondsPerDay * 1000)), -DBL_MAX, DBL_MAX)
                       : cell;
}

class Search {
 public:
  Search(const Query& query, const Source& source, Context& context)
      : query_(query), source_(source), context_(context) {}

  std::optional<Rows> rows(int condition) const {
    const Expression& expression = query_.expressions[condition];
    if (expression.op == Op::any) return rows_of_any(expression.operands);
    if (expression.op != Op::all) return rows_of_all({&condition, 1});
    std::optional<Rows> found = rows_of_all(expression.operands);
    for (const int operand : expression.operands) {
      const Op op = query_.expressions[operand].op;
      if ((op != Op::any && op != Op::all) || (found && found->size() < kFewestCellsToIndex)) continue;
      if (std::optional<Rows> other = rows(operand); other && (!found || other->size() < found->size()))
        found = std::move(other);
    }
    return found;
  }

 private:
  // A column, or a function of one, beside a literal.
  struct Comparison {
    Table cells;
    Value operand;
    Op op;
  };

  std::optional<Rows> rows_of_any(std::span<const int> conditions) const {
    Rows all;
    for (const int condition : conditions) {
      const std::optional<Rows> found = rows(condition);
      if (!found || all.size() + found->size() > source_.rows() / 2) return std::nullopt;
      all.insert(all.end(), found->begin(), found->end());
    }
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  std::optional<Rows> rows_of_all(std::span<const int> all) const {
    boost::container::static_vector<Comparison, kMostEqualities> comparisons;
    Conditions conditions;
    for (const int condition : all) {
      std::optional<Comparison> found = comparison(query_.expressions[condition]);
      if (!found || comparisons.size() == kMostEqualities) continue;
      const auto& [cells, operand, op] = comparisons.emplace_back(std::move(*found));
      op == Op::equal ? conditions.add(Equality{&cells, &operand})
                      : conditions.add(Inequality{&cells, &operand,
                                                  op <= Op::at_most ? Operator::less_equal : Operator::greater_equal});
    }
    Selection selection(context_, conditions, int(source_.rows()), true);
    if (!selection) return std::nullopt;
    const std::span<const int> found = selection.sort_rows();
    return Rows(found.begin(), found.end());
  }

  std::optional<Comparison> comparison(const Expression& test) const {
    if (test.op < Op::equal || test.op > Op::at_least || test.op == Op::unequal) return std::nullopt;
    const bool is_mirrored = query_.expressions[test.operands[0]].op == Op::literal;
    const int subject = test.operands[is_mirrored ? 1 : 0];
    const Expression& literal = query_.expressions[test.operands[is_mirrored ? 0 : 1]];
    if (literal.op != Op::literal || (literal.type == DataType::text && test.op != Op::equal)) return std::nullopt;

    std::string name{char(literal.type)};
    const Expression* inner = &query_.expressions[subject];
    for (; inner->operands.size() == 1; inner = &query_.expressions[inner->operands[0]]) name += char(inner->op);
    if (inner->op != Op::column) return std::nullopt;
    Source::Keys& keys = source_.keys(inner->column, name);
    if (sheaf::Evaluator::of(context_).starts_fill) keys.demand.make_due();
    if (!keys.demand.is_due()) return std::nullopt;
    if (keys.cells.is_blank()) read_keys(subject, literal.type, keys);
    if (!keys.cells.is_array()) return std::nullopt;
    const Op op = test.op == Op::equal || !is_mirrored ? test.op : test.op <= Op::at_most ? Op::at_least : Op::at_most;
    return Comparison{
        {keys.cells, context_.cells()},
        literal.type == DataType::text ? Value(literal.text) : Value(key_of(literal.number, keys.is_timed)),
        op};
  }

  void read_keys(int subject, DataType literal, Source::Keys& keys) const {
    Frame frame{Rows(source_.rows())};
    std::iota(frame.rows.begin(), frame.rows.end(), 0);
    const DataColumn column = Evaluator(query_, source_, context_).evaluate(subject, frame);
    keys.is_timed = has_time(column.type) || has_time(literal);
    const Value empty = "";
    const auto key = [&](int row, int /*column*/) {
      const double cell = column.cells[row];
      return !column.texts   ? Value(key_of(cell, keys.is_timed))
             : is_null(cell) ? empty.borrow()
                             : (*column.texts)[size_t(cell)].borrow();
    };
    keys.cells = (column.type == DataType::text) == (literal == DataType::text)
                     ? make_array(int64_t(source_.rows()), 1, key)
                     : false;
  }

  const Query& query_;
  const Source& source_;
  Context& context_;
};

}  // namespace

std::optional<Rows> candidate_rows(const Query& query, int condition, const Source& source, Context& context) {
  return source.rows() < kFewestCellsToIndex ? std::nullopt : Search(query, source, context).rows(condition);
}

}  // namespace sheaf::query

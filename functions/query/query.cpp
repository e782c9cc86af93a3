// QUERY: takes the rows through the clauses, and lays out the result.
#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <numeric>

#include "engine/builtin/builtin.h"
#include "engine/run/evaluator.h"
#include "engine/run/select/question.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"
#include "functions/query/candidates.h"

namespace sheaf {
namespace query {
namespace {

// The most cells that a query may read. Each takes 8 bytes, blank or not.
constexpr int64_t kMostCells = 20 * kMaxArraySize;

// Sorted texts lie all over memory. This asks for the Value of a later cell, and for the text of a nearer one.
[[gnu::always_inline]] inline void prefetch_texts(const DataColumn& column, size_t place) {
  constexpr size_t kNear = 8;
  constexpr size_t kFar = 16;
  if (!column.texts || place + kFar >= column.cells.size()) return;
  if (const double far = column.cells[place + kFar]; !is_null(far)) __builtin_prefetch(&(*column.texts)[size_t(far)]);
  if (const double near = column.cells[place + kNear]; !is_null(near)) {
    __builtin_prefetch(&(*column.texts)[size_t(near)].shared_text());
  }
}

class Execution {
 public:
  Execution(const Query& query, const Source& source, Context& context)
      : query_(query), source_(source), context_(context), evaluator_(query, source, context) {}

  std::optional<Fault> check() const { return evaluator_.check(); }

  Value run() {
    filter();
    if (query_.aggregate_count() > 0) {
      if (Value refusal = group(); refusal.is_error()) return refusal;
    }
    order_and_cut();
    const int64_t selected = query_.select.empty() ? source_.columns() : int64_t(query_.select.size());
    if (Value refusal = check_array_size(int64_t(frame_.rows.size()), selected); refusal.is_error()) return refusal;
    query_.select.empty() ? select_all() : select_listed();
    return lay_out();
  }

 private:
  // One column of the result.
  struct Output {
    std::string label;
    std::shared_ptr<const DataColumn> column;
    size_t pivot = 0;
  };

  void filter() {
    Rows& rows = frame_.rows;
    const int condition = query_.where.empty() ? 0 : query_.where[0].expression;
    if (auto candidates = query_.where.empty() ? std::nullopt : candidate_rows(query_, condition, source_, context_)) {
      rows = std::move(*candidates);
    } else {
      rows.resize(source_.rows());
      std::iota(rows.begin(), rows.end(), 0);
    }
    if (query_.where.empty()) return;
    const DataColumn met = evaluator_.evaluate(condition, frame_);
    size_t kept = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[kept] = rows[i];
      kept += met.cells[i] != 0;
    }
    rows.resize(kept);
  }

  Ranking rank_by(const std::vector<Item>& keys) const {
    Ranking ranking(frame_.rows.size());
    for (const Item& key : keys) {
      DataColumn column = evaluator_.evaluate(key.expression, frame_);
      if (&keys == &query_.order_by && column.texts) column = alphabetical_places(column);
      ranking.refine(column, key.descending);
    }
    return ranking;
  }

  // Leaves a frame with a row for each group and each value of the pivot, a group's rows together.
  Value group() {
    Ranking groups = rank_by(query_.group_by);
    const Rows first_rows = groups.first_rows();
    if (!query_.pivot.empty()) {
      const Ranking pivots = rank_by(query_.pivot);
      const auto width = int64_t(pivots.count * query_.aggregate_count());
      if (Value refusal = check_array_size(int64_t(groups.count), width); refusal.is_error()) return refusal;
      name_pivots(pivots);
      for (size_t i = 0; i < groups.ranks.size(); ++i) {
        groups.ranks[i] = uint32_t(groups.ranks[i] * pivots.count + pivots.ranks[i]);
      }
    }
    Frame grouped;
    for (const uint32_t first : first_rows) grouped.rows.insert(grouped.rows.end(), pivots_.size(), frame_.rows[first]);
    for (int index = 0; index < int(query_.expressions.size()); ++index) {
      if (!is_aggregate(query_.expressions[index].op)) continue;
      grouped.aggregates[index] = evaluator_.aggregate(index, frame_, groups.ranks, grouped.rows.size());
    }
    frame_ = std::move(grouped);
    return {};
  }

  void name_pivots(const Ranking& pivots) {
    Frame samples;
    for (const uint32_t first : pivots.first_rows()) samples.rows.push_back(frame_.rows[first]);
    pivots_.assign(pivots.count, "");
    for (const Item& key : query_.pivot) {
      const DataColumn values = evaluator_.evaluate(key.expression, samples);
      for (size_t i = 0; i < pivots_.size(); ++i) {
        pivots_[i] += (&key == query_.pivot.data() ? "" : ",") + cell_text(values, values.cells[i], false);
      }
    }
  }

  // Keeps only the rows to be shown. A group's rows have the same keys, so a stable sort leaves them together.
  void order_and_cut() {
    if (query_.order_by.empty() && query_.skipping <= 1 && query_.offset == 0 && query_.limit == SIZE_MAX) {
      result_rows_ = pivots_.empty() ? 0 : frame_.rows.size() / pivots_.size();
      return;
    }
    const Rows sorted = rank_by(query_.order_by).sorted_rows();
    const size_t width = pivots_.size();
    const size_t step = std::max<size_t>(query_.skipping, 1);
    Rows kept;
    for (size_t row = 0; row * width < sorted.size() && result_rows_ < query_.limit; ++row) {
      if (row % step != 0 || row / step < query_.offset) continue;
      kept.insert(kept.end(), &sorted[row * width], &sorted[row * width] + width);
      ++result_rows_;
    }
    for (auto& [expression, column] : frame_.aggregates) column = column.gather(kept);
    for (uint32_t& row : kept) row = frame_.rows[row];
    frame_.rows = std::move(kept);
  }

  std::shared_ptr<const DataColumn> formatted(DataColumn column, const Item* format) const {
    if (format) column.format = context_.conventions().format_for(format->text);
    if (query_.no_format) column.format = default_format(column.type);
    return std::make_shared<DataColumn>(std::move(column));
  }

  void select_all() {
    for (int index = 0; index < source_.columns(); ++index) {
      const auto find = [&](const std::vector<Item>& clause) -> const Item* {
        for (const Item& item : clause) {
          if (query_[item].column == index) return &item;
        }
        return nullptr;
      };
      const Item* label = find(query_.labels);
      outputs_.push_back({label ? label->text : source_.label(index),
                          formatted(source_.column(index).gather(frame_.rows), find(query_.formats))});
    }
  }

  void select_listed() {
    const size_t aggregates = query_.aggregate_count();
    for (const Item& item : query_.select) {
      const auto column =
          formatted(evaluator_.evaluate(item.expression, frame_), find_item(query_.formats, item.expression));
      const Item* given = find_item(query_.labels, item.expression);
      const std::string label = given ? given->text : evaluator_.label(item.expression);
      if (query_.pivot.empty() || !query_[item].has_aggregate) {
        outputs_.push_back({label, column});
        continue;
      }
      const std::string suffix = (given || aggregates > 1) && !label.empty() ? ' ' + label : "";
      for (size_t i = 0; i < pivots_.size(); ++i) outputs_.push_back({pivots_[i] + suffix, column, i});
    }
  }

  Value lay_out() const {
    const bool has_header =
        std::any_of(outputs_.begin(), outputs_.end(), [](const Output& output) { return !output.label.empty(); });
    const int header_rows = has_header ? 1 : 0;
    if (result_rows_ + header_rows == 0 || outputs_.empty()) return na_error("the result is empty");
    return make_array(int64_t(result_rows_) + header_rows, int64_t(outputs_.size()), [&](int row, int index) -> Value {
      const Output& output = outputs_[index];
      if (row < header_rows) return output.label;
      const size_t place = size_t(row - header_rows) * pivots_.size() + output.pivot;
      prefetch_texts(*output.column, place);
      return output.column->value(output.column->cells[place]);
    });
  }

  const Query& query_;
  const Source& source_;
  Context& context_;
  Evaluator evaluator_;
  Frame frame_;
  std::vector<std::string> pivots_{""};  // their headers; a query without `pivot` has one
  size_t result_rows_ = 0;
  std::vector<Output> outputs_;
};

Value report(const Fault& fault, std::string_view text) {
  const size_t offset = std::min(text.find_first_not_of(" \t\r\n", fault.offset), text.size());
  const std::string_view rest = text.substr(offset);
  if (rest.empty()) return value_error("at the end of the query: " + fault.cause);
  const std::string_view excerpt = rest.substr(0, std::min(byte_offset(rest, 20), rest.find_first_of("\r\n")));
  return value_error("at character " + std::to_string(text_length(text.substr(0, offset)) + 1) + " of the query (" +
                     std::string(excerpt) + (excerpt.size() < rest.size() ? "...): " : "): ") + fault.cause);
}

// The last few queries that started alike.
class RecentQueries {
 public:
  // It is good until the next call.
  const Query& find(std::string_view text, std::optional<int> left, bool may_refill) {
    for (Parsed& one : parsed_) {
      if (one.left == left && (may_refill || one.text == text) && refill(one.query, one.text, text)) return one.query;
    }
    Parsed fresh{std::string(text), left, parse(text, left)};
    if (parsed_.size() < kMostKept) return parsed_.emplace_back(std::move(fresh)).query;
    return (parsed_[next_++ % kMostKept] = std::move(fresh)).query;
  }

  // Whether the text has probably been asked before.
  bool note(std::string_view text) {
    constexpr size_t kMostNoted = 1 << 14;
    if (hashes_.size() == kMostNoted) hashes_.clear();
    return !hashes_.insert(std::hash<std::string_view>()(text)).second;
  }

 private:
  static constexpr size_t kMostKept = 8;

  struct Parsed {
    std::string text;
    std::optional<int> left;
    Query query;
  };

  std::vector<Parsed> parsed_;
  size_t next_ = 0;
  boost::unordered_flat_set<size_t> hashes_;
};

Value run(Context& context, const Table& data, std::string_view text, int64_t header_rows) {
  const std::optional<int> left = data.is_range() ? std::optional(data.range().left) : std::nullopt;
  const auto may_start_literal = [](char c) { return c == '\'' || c == '"' || (c >= '<' && c <= '>'); };
  const auto recent =
      context.cached<RecentQueries>(std::string_view(text.begin(), std::ranges::find_if(text, may_start_literal)));
  const bool is_asked_again = recent->note(text);
  const Query& query = recent->find(text, left, sheaf::Evaluator::of(context).settings().optimize);
  if (query.fault) return report(*query.fault, text);
  if (data.count() == 0) return na_error("the data is empty");
  if (data.count() == 1 && data.borrow(0, 0).is_error()) return data.at(0, 0);
  if (data.count() > kMostCells) return value_error("the data has more than " + std::to_string(kMostCells) + " cells");

  const auto answer = [&] {
    const Source source(data, header_rows, context);
    Execution execution(query, source, context);
    if (execution.check()) {
      const Query exact = parse(text, left);  // for the offsets
      return report(Execution(exact, source, context).check().value_or(Fault()), text);
    }
    try {
      return execution.run();
    } catch (const Abandoned& abandoned) {
      return abandoned.error;
    }
  };
  const auto reads_clock = [](const Expression& expression) { return expression.op == Op::now; };
  if (!is_asked_again || size_t(data.rows()) < kFewestRowsToRemember ||
      std::ranges::any_of(query.expressions, reads_clock))
    return answer();
  static constexpr char kAsker = 0;
  Question question(context, &kAsker);
  question.add(data);
  question.add(Value(text));
  question.add_bits(header_rows);
  return question.answer(answer);
}

}  // namespace
}  // namespace query

namespace {

constexpr Builtin kFunctions[] = {
    {"QUERY(data, [query], [headers])",
     "Selects, filters, groups, pivots and sorts a table in Google's query language. The number of header rows is "
     "guessed unless it is given.",
     {R"q(QUERY({"a", 1; "b", 2; "a", 3}, "select Col1, sum(Col2) group by Col1 label sum(Col2) ''"))q",
      "{a, 4; b, 2}"},
     [](Context& context, const Table& data, Opt<Single<std::string_view>> text, Opt<Single<Integer>> headers) {
       return query::run(context, data, text ? text->value : "", headers ? headers->value.value : -1);
     },
     {.traits = Trait::spills | Trait::only_in_sheets, .shape = ResultShape::queried}},
};

}  // namespace

Family query_functions() { return {"google", kFunctions}; }

}  // namespace sheaf
